"""Custom resources whose operator completes the pod. The objects are written after their types."""

import json

import pytest

from support.kinds import custom, ray_cluster, template
from support.pods import GPU, GPU_TOLERATION, VISIBLE, container, env, pod, privileged, workload
from support.policies import grant

STRICT = ["default", "multi-tenant"]
LIMITED = ["default", {"maxGPUsPerPod": 1}]
GRANTED = ["default", {"grants": [grant("builders", "privileged", account="builder")]}]


def workflow(*templates, **spec):
    return custom("argoproj.io/v1alpha1", "Workflow", templates=list(templates), **spec)


def spark(**spec):
    return custom("sparkoperator.k8s.io/v1beta2", "SparkApplication", **spec)


def train_job(**trainer):
    return custom("trainer.kubeflow.org/v1alpha1", "TrainJob", runtimeRef={"name": "torch"},
                  trainer=trainer)


def judge(cli, manifest, policies, namespace="team"):
    """Each violation's rule and field, and each other warning."""
    results = cli.results("-n", namespace, cli.write("work.yaml", manifest), policies=policies)
    violations = [(each["rule"], each["field"]) for result in results
                  for each in result["violations"]]
    return violations or [warning for result in results for warning in result["warnings"]]


@pytest.mark.parametrize("manifest", [
    workflow({"name": "main", "activeDeadlineSeconds": "{{inputs.parameters.seconds}}",
              "steps": [[{"name": "a", "template": "run"}]]},
             {"name": "run", "metadata": {"labels": {"a": "b"}}, "tolerations": [GPU_TOLERATION],
              "podSpecPatch": 'containers: [{name: main, resources: {limits: {cpu: "{{cpu}}"}}}]',
              "script": {"image": "python", "source": "print()"}},
             priority=3, activeDeadlineSeconds=60, imagePullSecrets=[{"name": "pull"}]),
    custom("argoproj.io/v1alpha1", "Workflow", workflowTemplateRef={"name": "other"}),
    custom("argoproj.io/v1alpha1", "Rollout", workloadRef={"kind": "Deployment", "name": "web"},
           template={"metadata": {}, "spec": {"containers": None}}),
    custom("ray.io/v1", "RayJob", clusterSelector={"ray.io/cluster": "shared"}),
    spark(restartPolicy={"type": "Never"}, imagePullSecrets=["pull"],
          volumes=[{"name": "scratch", "emptyDir": {}}],
          driver={"cores": 1, "memory": "1g", "ports": [{"name": "ui", "containerPort": 4040}],
                  "template": {"metadata": {"labels": {"a": "b"}}}},
          executor={"gpu": {"name": GPU, "quantity": 1}, "secrets": [{"name": "s", "path": "/s"}],
                    "template": template({"name": "executor"}, tolerations=[GPU_TOLERATION])}),
    custom("serving.kserve.io/v1beta1", "InferenceService", predictor={
        "minReplicas": 0, "tolerations": [GPU_TOLERATION], "workerSpec": {"tensorParallelSize": 2},
        "model": {"name": "", "modelFormat": {"name": "onnx"}, "resources": {}}}),
    train_job(numNodes=2, numProcPerNode="auto", resourcesPerNode={"requests": {GPU: 1}}),
    custom("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", template={"spec": {
        "replicatedJobs": [{"template": {"spec": {
            "template": template(tolerations=[GPU_TOLERATION])}}}]}}),
], ids=lambda manifest: manifest["kind"])
def test_an_operators_own_fields_are_no_fault(cli, webhook, manifest):
    assert judge(cli, manifest, STRICT) == []
    assert webhook(*STRICT).validate(manifest).warnings == []


@pytest.mark.parametrize("manifest", [
    train_job(resourcesPerNode={"limits": {GPU: 2}}),
    spark(executor={"gpu": {"name": GPU, "quantity": 2}})], ids=["TrainJob", "Spark"])
def test_an_operators_own_way_to_ask_for_gpus_is_counted(cli, manifest):
    [(rule, field)] = judge(cli, manifest, LIMITED)
    assert rule == "gpuLimit"


@pytest.mark.parametrize("manifest, expected", [
    (train_job(env=env(**{VISIBLE: "all"})), ("gpuBypass", f'spec.trainer.env["{VISIBLE}"]')),
    (spark(driver={"env": env(**{VISIBLE: "all"})}),
     ("gpuBypass", f'spec.driver.env["{VISIBLE}"]')),
    (spark(driver={"hostNetwork": True}), ("hostNamespaces", "spec.driver.hostNetwork")),
    (spark(driver={"template": {"metadata": {"annotations": {"cdi.k8s.io/a": "b"}}}}),
     ("gpuBypass", 'spec.driver.template.metadata.annotations["cdi.k8s.io/a"]')),
    (spark(volumes=[{"name": "root", "hostPath": {"path": "/"}}]),
     ("hostPath", "spec.volumes[0].hostPath")),
    (workflow(hostNetwork=True), ("hostNamespaces", "spec.hostNetwork")),
    (workflow(podSpecPatch='{"hostPID": true}'), ("hostNamespaces", "spec.podSpecPatch.hostPID")),
    (workflow({"podSpecPatch": json.dumps({"containers": [privileged(gpus="{{count}}")]})}),
     ("privileged", "spec.templates[0].podSpecPatch.containers[0].securityContext.privileged")),
    (workflow({"resource": {"manifest": json.dumps(workload("Job", pod(hostIPC=True)))}}),
     ("hostNamespaces", "spec.templates[0].resource.manifest.spec.template.spec.hostIPC")),
])
def test_a_part_is_judged_and_named_as_its_author_wrote_it(cli, manifest, expected):
    assert judge(cli, manifest, STRICT) == [expected]


@pytest.mark.parametrize("patch, reason", [
    ("{{inputs.parameters.patch}}", "it is not plain YAML"),
    ('hostPID: "{{inputs.parameters.debug}}"', "hostPID must be true or false"),
    (json.dumps({"containers": [container(gpus="{{count}}")]}), "is a parameter"),
    ("[" * 60_000, "it is not plain YAML"),
    ("#" * 65_537, "too much YAML text"),
    ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
     "it is not plain YAML"),
], ids=["parameter", "field", "amount", "deep", "long", "aliases"])
def test_text_that_only_the_operator_can_read_gets_a_warning(cli, webhook, patch, reason):
    manifest = workflow(podSpecPatch=patch)
    [warning] = judge(cli, manifest, STRICT)
    assert warning.startswith("spec.podSpecPatch is not checked until") and reason in warning
    assert webhook(*STRICT).validate(manifest).warnings == [warning]


@pytest.mark.parametrize("patch", [
    "#" * 5000,
    "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(12)),
], ids=["bytes", "aliases"])
def test_an_objects_texts_share_one_allowance(cli, patch):
    manifest = workflow(*[{"podSpecPatch": f"hostPID: true\n{patch}"}] * 100)
    first, *_, last = cli.results(cli.write("work.yaml", manifest), policies=STRICT, status=1)
    assert not first["allowed"] and "too much YAML text" in last["warnings"][0]


@pytest.mark.parametrize("manifest, allowed", [
    (workflow({"container": privileged()}, serviceAccountName="builder"), True),
    (workflow({"container": privileged(), "serviceAccountName": "other"},
              serviceAccountName="builder"), False),
    (spark(driver={"serviceAccount": "builder", "template": template(privileged())}), True),
    (spark(driver={"serviceAccount": "builder"}, executor={"sidecars": [privileged()]}), False),
])
def test_a_part_has_the_account_of_the_place_around_it(cli, manifest, allowed):
    assert (judge(cli, manifest, GRANTED) == []) == allowed


def mpi_job(version):
    return custom(f"kubeflow.org/{version}", "MPIJob",
                  mpiReplicaSpecs={"Launcher": {"template": template(privileged(gpus=1))}})


@pytest.mark.parametrize("manifest, own_account", [
    (ray_cluster(template(privileged(gpus=1))), None),
    (ray_cluster(template(), template(privileged(gpus=1)), enableInTreeAutoscaling=True), None),
    (ray_cluster(template(privileged(gpus=1)), enableInTreeAutoscaling=True), "work"),
    (mpi_job("v2beta1"), None),
    (mpi_job("v1"), "work-launcher"),
])
def test_an_account_that_the_operator_makes_is_not_replaced(cli, manifest, own_account):
    """So such a pod lacks the grant that a trusted namespace gives to its other GPU pods."""
    def allowed(*grants):
        return judge(cli, manifest, ["default", {"grants": list(grants)}], "nvidia") == []

    assert allowed() == (own_account is None)
    if own_account:
        assert allowed(grant("own", "privileged", account=own_account, namespace="nvidia"))
