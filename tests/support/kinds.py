"""Every place where a built-in custom kind keeps pods, and builders for such objects and claims."""

import copy
import re
from typing import NamedTuple

from support.pods import container

# What stands at a place: a pod template, a pod's spec, a bare container.
T, P, C = "template", "spec", "container"


def _below(prefix, places):
    return {f"{prefix}.{path}": form for path, form in places.items()}


_JOB_SET = "spec.replicatedJobs[0].template.spec.template"
_RAY = {"headGroupSpec.template": T, "workerGroupSpecs[0].template": T, "autoscalerOptions": C,
        "historyServerOptions.collectorOptions": C}
_RAY_JOB = {**_below("rayClusterSpec", _RAY), "submitterPodTemplate": T}
_ARGO_TEMPLATE = {"container": C, "script": C, "initContainers[0]": C, "sidecars[0]": C,
                  "containerSet.containers[0]": C}
_ARGO = {**_below("templates[0]", _ARGO_TEMPLATE), **_below("templateDefaults", _ARGO_TEMPLATE),
         "templates[0].steps[0][0].inline.container": C,
         "templates[0].dag.tasks[0].inline.script": C,
         "executorPlugins[0].spec.sidecar.container": C}
_PREDICTOR = {"predictor": P, "predictor.workerSpec": P, **{f"predictor.{name}": C for name in (
    "model", "huggingface", "lightgbm", "onnx", "paddle", "pmml", "pytorch", "sklearn",
    "tensorflow", "triton", "xgboost")}}
_LLM = _below("spec", dict.fromkeys(
    ["template", "worker", "prefill.template", "prefill.worker", "router.scheduler.template",
     "router.scheduler.tokenizer.template"], P))
_SERVING_RUNTIME = {"spec": P, "spec.workerSpec": P, "spec.builtInAdapter": C}
_SPARK_ROLE = {"template": T, "sidecars[0]": C, "initContainers[0]": C}
_SPARK = {**_below("driver", _SPARK_ROLE), **_below("executor", _SPARK_ROLE), "executor": C}

KINDS = {
    ("v1", "PodTemplate"): {"template": T},
    ("ray.io/v1", "RayCluster"): _below("spec", _RAY),
    ("ray.io/v1", "RayJob"): _below("spec", _RAY_JOB),
    ("ray.io/v1", "RayCronJob"): _below("spec.jobTemplate", _RAY_JOB),
    ("ray.io/v1", "RayService"): _below("spec.rayClusterConfig", _RAY),
    ("kubeflow.org/v1", "PyTorchJob"): {"spec.pytorchReplicaSpecs.Worker.template": T},
    ("kubeflow.org/v1", "TFJob"): {"spec.tfReplicaSpecs.Chief.template": T},
    ("kubeflow.org/v2beta1", "MPIJob"): {"spec.mpiReplicaSpecs.Launcher.template": T},
    ("kubeflow.org/v1", "Notebook"): {"spec.template.spec": P},
    ("trainer.kubeflow.org/v1alpha1", "TrainingRuntime"): {f"spec.template.{_JOB_SET}": T},
    ("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime"): {f"spec.template.{_JOB_SET}": T},
    ("trainer.kubeflow.org/v1alpha1", "TrainJob"): {
        "spec.trainer": C, "spec.initializer.model": C, "spec.podSpecOverrides[0]": P,
        "spec.podTemplateOverrides[0].spec": P,
        f"spec.runtimePatches[0].trainingRuntimeSpec.template.{_JOB_SET}.spec": P},
    ("jobset.x-k8s.io/v1alpha2", "JobSet"): {_JOB_SET: T},
    ("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet"): _below(
        "spec.leaderWorkerTemplate", {"leaderTemplate": T, "workerTemplate": T}),
    ("batch.volcano.sh/v1alpha1", "Job"): {"spec.tasks[0].template": T},
    ("batch.volcano.sh/v1alpha1", "CronJob"): {"spec.jobTemplate.spec.tasks[0].template": T},
    ("grove.io/v1alpha1", "PodCliqueSet"): {"spec.template.cliques[0].spec.podSpec": P},
    ("serving.kserve.io/v1beta1", "InferenceService"): {
        **_below("spec", _PREDICTOR), **_below("spec.canary[0]", _PREDICTOR),
        "spec.transformer": P, "spec.explainer": P, "spec.explainer.art": C},
    ("serving.kserve.io/v1alpha1", "LLMInferenceService"): _LLM,
    ("serving.kserve.io/v1alpha1", "LLMInferenceServiceConfig"): _LLM,
    ("serving.kserve.io/v1alpha1", "ServingRuntime"): _SERVING_RUNTIME,
    ("serving.kserve.io/v1alpha1", "ClusterServingRuntime"): _SERVING_RUNTIME,
    ("argoproj.io/v1alpha1", "Workflow"): _below("spec", _ARGO),
    ("argoproj.io/v1alpha1", "WorkflowTemplate"): _below("spec", _ARGO),
    ("argoproj.io/v1alpha1", "ClusterWorkflowTemplate"): _below("spec", _ARGO),
    ("argoproj.io/v1alpha1", "CronWorkflow"): _below("spec.workflowSpec", _ARGO),
    ("argoproj.io/v1alpha1", "Rollout"): {"spec.template": T},
    ("serving.knative.dev/v1", "Service"): {"spec.template": T},
    ("sparkoperator.k8s.io/v1beta2", "SparkApplication"): _below("spec", _SPARK),
    ("sparkoperator.k8s.io/v1beta2", "ScheduledSparkApplication"): _below("spec.template", _SPARK),
    ("apps.openshift.io/v1", "DeploymentConfig"): {"spec.template": T},
    ("workload.codeflare.dev/v1beta2", "AppWrapper"): {"spec.components[0].template": T},
}


def custom(api_version, kind, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "work"}, "spec": spec}


def template(*containers, **spec):
    return {"spec": {"containers": list(containers) or [container()], **spec}}


def ray_cluster(head, *workers, **spec):
    return custom("ray.io/v1", "RayCluster", headGroupSpec={"template": head},
                  workerGroupSpecs=[{"template": worker} for worker in workers], **spec)


class Place(NamedTuple):
    api_version: str
    kind: str
    path: str
    form: str

    @property
    def container_path(self):
        return self.path + {T: ".spec.containers[0]", P: ".containers[0]", C: ""}[self.form]

    def holding(self, one):
        """An object that has nothing but the container `one`, at this place."""
        value = copy.deepcopy({T: template(one), P: {"containers": [one]}, C: one}[self.form])
        if self.kind == "AppWrapper":
            value.update(apiVersion="v1", kind="Pod")
        for step in reversed(re.findall(r"\w+", self.path)):
            value = [value] if step == "0" else {step: value}
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": {"name": "work"},
                **value}


PLACES = [Place(*kind, path, form) for kind, places in KINDS.items()
          for path, form in places.items()]

CLAIM_VERSIONS = ("v1", "v1beta2", "v1beta1")
CLAIM_KINDS = ("ResourceClaim", "ResourceClaimTemplate")


def devices(device_class="gpu.nvidia.com", **fields):
    return {"deviceClassName": device_class, **fields}


def claim(*requests, version="v1", kind="ResourceClaim", name="claim"):
    """Each request is one of devices(), or a list of them for the scheduler to choose from."""
    def spelt(request):
        if isinstance(request, list):
            return {"firstAvailable": [{"name": f"choice-{number}", **choice}
                                       for number, choice in enumerate(request)]}
        return request if version == "v1beta1" else {"exactly": request}

    spec = {"devices": {"requests": [{"name": f"request-{number}", **spelt(request)}
                                     for number, request in enumerate(requests)]}}
    return {"apiVersion": f"resource.k8s.io/{version}", "kind": kind, "metadata": {"name": name},
            "spec": spec if kind == "ResourceClaim" else {"spec": spec}}
