"""Parts of pods and policies that many tests use."""

import yaml

from support import ROOT
from support.pods import GPU, container, pod

DATA = ROOT / "tests" / "data"
VISIBLE = "NVIDIA_VISIBLE_DEVICES"
ARM64 = {"kubernetes.io/arch": "arm64"}
GPU_TOLERATION = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}
PRESETS = ["default", "openshift", "gke", "kops", "jetson"]
WORKLOADS = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
             "ReplicaSet": "apps/v1", "ReplicationController": "v1", "Job": "batch/v1",
             "CronJob": "batch/v1"}


def gpu_pod(**fields):
    return pod(container(gpus=1), **fields)


def privileged(name="app", **fields):
    return container(name, securityContext={"privileged": True}, **fields)


def limited(name, limits, **fields):
    return container(name, resources={"limits": limits}, **fields)


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def host_path_pod(path, read_only=False, **fields):
    mount = {"name": "host", "mountPath": "/host", "readOnly": read_only}
    return pod(container(volumeMounts=[mount]),
               volumes=[{"name": "host", "hostPath": {"path": path}}], **fields)


def affinity(*terms):
    """Required node affinity. Each term is a list of (key, operator, values)."""
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
        "nodeSelectorTerms": [
            {"matchExpressions": [{"key": key, "operator": operator, "values": values}
                                  for key, operator, values in term]} for term in terms]}}}


def workload(kind, of):
    spec = {"template": {"metadata": of["metadata"], "spec": of["spec"]}}
    if kind == "CronJob":
        spec = {"schedule": "0 * * * *", "jobTemplate": {"spec": spec}}
    return {"apiVersion": WORKLOADS[kind], "kind": kind, "metadata": {"name": "work"},
            "spec": spec}


def profile(name, match=None, **add):
    return {"name": name, "match": match or {}, "add": add}


def grant(name, *allow, account="trusted", namespace="team", **narrowing):
    return {"name": name, "namespaces": [namespace], "serviceAccounts": [account],
            "allow": list(allow), **narrowing}


def sample(name):
    text = (DATA / "samples" / f"{name}.yaml").read_text()
    return [document for document in yaml.safe_load_all(text) if document]


def variables(of):
    return {variable["name"]: variable.get("value") for variable in of.get("env") or []}


def host_mounts(spec, of):
    """For each host path that the container `of` mounts, whether it is read-only."""
    paths = {volume["name"]: volume["hostPath"]["path"]
             for volume in spec.get("volumes") or [] if "hostPath" in volume}
    return {paths[mount["name"]]: mount.get("readOnly", False)
            for mount in of.get("volumeMounts") or [] if mount["name"] in paths}


def context_pod(**context):
    return pod(container(securityContext=context))


# For each Baseline rule, pods that break it and no other.
BREAKING = {
    "hostNamespaces": [pod(hostNetwork=True), pod(hostPID=True), pod(hostIPC=True)],
    "hostPath": [host_path_pod("/"), pod(volumes=[{"name": "v", "hostPath": {"path": "/a"}}])],
    "hostPorts": [pod(container(ports=[{"containerPort": 80, "hostPort": 8080}]))],
    "capabilities": [context_pod(capabilities={"add": [name]})
                     for name in ("SYS_ADMIN", "NET_RAW", "ALL", "CAP_CHOWN", "chown")],
    "hostProbes": [
        pod(container(livenessProbe={"httpGet": {"host": "db.example", "port": 80}})),
        pod(container(startupProbe={"tcpSocket": {"host": "db.example", "port": 80}})),
        pod(container(lifecycle={"preStop": {"httpGet": {"host": "db.example", "port": 80}}}))],
    "appArmor": [
        context_pod(appArmorProfile={"type": "Unconfined"}),
        pod(securityContext={"appArmorProfile": {"type": "Unconfined"}}),
        pod(annotations={"container.apparmor.security.beta.kubernetes.io/app": "unconfined"})],
    "seLinux": [context_pod(seLinuxOptions={"type": "spc_t"}),
                context_pod(seLinuxOptions={"user": "root"}),
                pod(securityContext={"seLinuxOptions": {"role": "sysadm_r"}})],
    "procMount": [context_pod(procMount="Unmasked")],
    "seccomp": [context_pod(seccompProfile={"type": "Unconfined"}),
                pod(securityContext={"seccompProfile": {"type": "Unconfined"}})],
    "sysctls": [pod(securityContext={"sysctls": [{"name": "kernel.msgmax", "value": "1"}]})],
    "hostProcess": [context_pod(windowsOptions={"hostProcess": True}),
                    pod(securityContext={"windowsOptions": {"hostProcess": True}})],
}
