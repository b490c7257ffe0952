"""`rootAccess` of `gpugate audit`, against the API server's own authorizer."""

import json
import random

from blackbox.commands import Commands
from support.policies import grant
from support.process import wait_for

RBAC = "rbac.authorization.k8s.io"
ROOTED = ["root-exempt", "root-privileged", "root-socket"]
HARMLESS = ["root-logs", "root-expired", "root-none"]
POLICY = {"exempt": {"namespaces": ["root-exempt"]}, "grants": [
    grant("a", "privileged", namespace="root-privileged"),
    grant("b", "hostPath", namespace="root-socket",
          hostPaths=[{"path": "/run/containerd", "readOnly": True}]),
    grant("c", "hostPath", namespace="root-logs", hostPaths=[{"path": "/var/log"}]),
    grant("d", "privileged", namespace="root-expired", expires="2020-01-01")]}
RIGHTS = [("", "pods", ""), ("", "pods", "exec"), ("apps", "deployments", ""),
          ("batch", "cronjobs", ""), ("ray.io", "rayclusters", "")]


def generated(chance):
    """Roles and bindings, each binding for a subject of its own; and those subjects."""
    def rules():
        return [{"apiGroups": chance.sample(["", "", "apps", "batch", "ray.io", "*", "x.io"], 4),
                 "resources": [chance.choice([
                     "pods", "pods/exec", "*/exec", "pods/log", "deployments", "cronjobs",
                     "deployments/scale", "rayclusters", "secrets", "*"])],
                 "verbs": [chance.choice(["create", "create", "list", "*"])],
                 **({"resourceNames": ["one"]} if chance.random() < 0.15 else {})}
                for _ in range(chance.randint(1, 2))]

    def made(kind, name, namespace=None, labels=None, **fields):
        return {"apiVersion": f"{RBAC}/v1", "kind": kind, **fields, "metadata": {
            "name": name, "labels": {"generated": "yes", **(labels or {})},
            **({"namespace": namespace} if namespace else {})}}

    objects = [made("ClusterRole", f"gen-{each}", labels={"part": str(each % 6)}, rules=rules())
               for each in range(8)]
    # The last ones take in the first, which take in others.
    objects += [made("ClusterRole", f"gen-{8 + each}", labels={"part": str(6 + each)},
                     aggregationRule={"clusterRoleSelectors": [
                         {"matchLabels": {"part": str(each + 3)}}]}) for each in range(6)]
    objects += [made("Role", f"gen-{each}", namespace, rules=rules())
                for namespace in ROOTED + HARMLESS for each in range(4)]
    subjects = {}
    for each in range(90):
        namespace = chance.choice([None, *ROOTED, *ROOTED, *HARMLESS])
        kind = chance.choice(["Role", "ClusterRole"]) if namespace else "ClusterRole"
        subject, title, review = chance.choice([
            ({"kind": "User"}, f"User/gen-{each}", {"user": f"gen-{each}"}),
            ({"kind": "Group"}, f"Group/gen-{each}", {"groups": [f"gen-{each}"]}),
            ({"kind": "ServiceAccount", "namespace": "root-none"},
             f"ServiceAccount/root-none/gen-{each}",
             {"user": f"system:serviceaccount:root-none:gen-{each}"})])
        subjects[title] = review
        objects.append(made(
            "RoleBinding" if namespace else "ClusterRoleBinding", f"gen-{each}", namespace,
            subjects=[{**subject, "name": f"gen-{each}"}],
            roleRef={"apiGroup": RBAC, "kind": kind,
                     "name": f"gen-{chance.randrange(5 if kind == 'Role' else 15)}"}))
    return objects, subjects


def can(cluster, who, namespace):
    """What `kubectl auth can-i create ... --as` asks."""
    return any(cluster.admin.create({
        "apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview",
        "spec": {**who, "resourceAttributes": {
            "namespace": namespace, "verb": "create", "group": group, "resource": resource,
            "subresource": subresource}}}).require()["status"]["allowed"]
        for group, resource, subresource in RIGHTS)


def test_it_agrees_with_the_authorizer(cluster, gpugate, tmp_path):
    cli = Commands(gpugate, tmp_path)
    objects, subjects = generated(random.Random(1))
    for namespace in ROOTED + HARMLESS:
        cluster.namespace(namespace)

    def listed(*words):
        rows = json.loads(cli("audit", "-o", "json", *words, policies=[POLICY],
                              status=None).stdout)["rootAccess"]
        return {(row["subject"], row["namespace"]) for row in rows if row["subject"] in subjects}

    try:
        for manifest in objects:
            cluster.admin.create(manifest).require()
        wait_for(lambda: all(cluster.admin.get(
            f"/apis/{RBAC}/v1/clusterroles/gen-{each}").body.get("rules") for each in range(8, 14)),
            "the roles to be aggregated")
        allowed = {(title, namespace) for title, who in subjects.items() for namespace in ROOTED
                   if can(cluster, who, namespace)}
        assert 15 < len(allowed) < 200
        assert listed("--kubeconfig", cluster.kubeconfig) == allowed
        assert listed(cli.write("rbac.yaml", *objects[::-1])) == allowed
        text = cli("audit", "--kubeconfig", cluster.kubeconfig, policies=[POLICY],
                   status=None).stdout
        assert 'root-socket: grant "b" allows the host path /run/containerd/containerd.sock' in text
        assert "User/tenant in root-exempt: RoleBinding tenant-edit to ClusterRole edit" in text
    finally:
        for kind in "clusterrolebindings", "clusterroles":
            cluster.admin.delete(f"/apis/{RBAC}/v1/{kind}", labelSelector="generated").require()
        for namespace in ROOTED + HARMLESS:
            for kind in "rolebindings", "roles":
                cluster.admin.delete(f"/apis/{RBAC}/v1/namespaces/{namespace}/{kind}",
                                     labelSelector="generated").require()
