"""Random pods and policies, drawn from few enough names that they often meet."""

import copy

from blackbox.baseline import BREAKING
from support.pods import ARM64, CLAIM, GPU, GPU_TOLERATION, VISIBLE, affinity, pinned_to, pod
from support.policies import PRESETS

OLD_GPU = "alpha.kubernetes.io/nvidia-gpu"
NAMESPACES = ["team", "lab-1", "nvidia", "training"]
ACCOUNTS = ["default", "trusted", "nvidia-deviceplugin", "trainer"]
IMAGES = ["nvcr.io/nvidia/cuda:12", "registry.example/app:1"]
PATHS = ["/dev/nvmap", "/opt/lib", "/opt/lib/tegra", "/dev/nvidia0", "/usr/local/cuda/lib64"]
MOUNT_PATHS = [*PATHS, "/dev/shm", "/data", "/var/run/nvidia-container-devices/all"]
VOLUMES = ["data", "gpugate-dev-nvmap", "gpugate-opt-lib", "gpugate-shm"]
DEFAULT_SECRETS = [{"name": "default-dockercfg-x7k2p"}]
VOID = {"name": VISIBLE, "value": "void"}
STAMPS = {"allowPrivilegeEscalation": False, "runAsNonRoot": True, "runAsUser": 1000650000}
RULES = ["privileged", *BREAKING, "gpuBypass", "gpuEnvFrom", "gpuToleration", "gpuLimit",
         "gpuPool", "gpuRuntime"]
MODELS = ["t4", "l4", "h100"]
VARIABLES = {"A": ["1", "$(B)"], "B": ["2", "$(A)"], VISIBLE: ["void", "all", ""],
             "LD_LIBRARY_PATH": ["/lib"], "NVIDIA_GDS": ["enabled", "disabled"]}
TOLERATIONS = [GPU_TOLERATION, {"operator": "Exists"}, {"key": GPU, "value": "present"},
               {"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5},
               {"key": "a", "operator": "Exists", "effect": "NoExecute"}]


def overlay(base, top):
    for key, value in top.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            overlay(base[key], value)
        else:
            base[key] = copy.deepcopy(value)


class Generator:
    def __init__(self, random):
        self.random, self.one = random, random.choice

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, choices, most=2, least=1):
        return self.random.sample(list(choices), self.random.randint(least, most))

    def maybe(self, probability, **fields):
        return {key: value for key, value in fields.items() if self.chance(probability)}

    def variables(self):
        return [{"name": name, "value": self.one(VARIABLES[name])} for name in self.some(VARIABLES)]

    def settings(self):
        rules = {rule: self.one(["enforce", "enforce", "warn", "audit", "ignore"])
                 for rule in self.some([*RULES, "baseline", "gpuBypass", "gpuToleration"], 7)}
        return {"rules": rules, **self.maybe(0.4, hideUnrequestedGPUs=self.chance(0.7),
                                             maxGPUsPerPod=self.one([1, 2, 4])),
                **self.maybe(0.3, gpuPool={"model": self.some(MODELS)}, maxClaimsPerPod=1,
                             maxGPURuntime=self.one(["1h", "8h"]), helpText="Ask.",
                             gpuLimits={self.one([GPU, "nvidia.com/mig-*"]): self.one([0, 1, 2])})}

    def profile(self, name):
        mounts = [{"path": path, **self.maybe(0.4, readOnly=True)} for path in self.some(PATHS)]
        if self.chance(0.2):
            mounts[0]["mountPath"] = "/data"
        return {"name": name, "match": {
            "namespaces": self.some([*NAMESPACES, "*"], 4, 2),
            **self.maybe(0.2, containers=self.one(["all", "all", "claiming"]),
                         labels={"team": "robots"}),
            **self.maybe(0.1, unlessNodeLabels=["gpugate.io/jetpack"], images=["nvcr.io/*"]),
            **self.maybe(0.1, nodeLabels=ARM64, resources=self.some([GPU, OLD_GPU, "*/tpu"])),
        }, "add": self.maybe(
            0.3, env=self.variables(), tolerations=self.some(TOLERATIONS), privileged=True,
            nodeSelector=self.one([{"pool": name}, {"pool": name}, {"model": self.one(MODELS)}]),
            runtimeClassName=name, hostMounts=mounts, labels={"queue": name}, schedulerName=name,
            annotations={self.one(["example.com/a", "example.com/a", "cdi.k8s.io/b"]): name},
            priorityClassName=name, capabilities=self.some(["NET_RAW", "CHOWN", "IPC_LOCK"]),
            serviceAccountName=self.one(ACCOUNTS), imagePullSecrets=[{"name": self.one("ab")}],
            runAsImageUser=True, sharedMemory=self.one(["1Gi", "2Gi"]))}

    def grant(self, name):
        paths = [{"path": path, **self.maybe(0.4, readOnly=True)}
                 for path in self.some([*PATHS, "/dev", "/opt"], 3)]
        return {"name": name, "namespaces": self.some([*NAMESPACES, "*"], 3),
                "serviceAccounts": self.some(ACCOUNTS),
                "allow": self.some(["privileged", "hostPath", "baseline", "*"]) + self.some(RULES),
                **self.maybe(0.3, hostPaths=paths, capabilities=["NET_RAW"], images=["nvcr.io/*"]),
                **self.maybe(0.15, containers=["app", "init"], hostNamespaces=["network"],
                             hostPorts=["8000-8999"], variables=["NVIDIA_GDS"], envFrom=["s"]),
                **self.maybe(0.1, expires=self.one(["2020-01-01", "2999-01-01"]))}

    def policies(self, number):
        """Each preset in turn, alone and under multi-tenant; then with random policies on top."""
        presets = [PRESETS[number % len(PRESETS)]] + ["multi-tenant"] * (number % 2)
        if number < 2 * len(PRESETS):
            return presets
        presets[1:1] = self.some(["dra", "kai", "hami", "volcano", "openshift-platform"], 2, 0)
        return presets * self.chance(0.6) + [{
            **self.settings(),
            "profiles": [self.profile(f"p{n}") for n in range(self.random.randint(2, 6))],
            "grants": [self.grant(f"g{n}") for n in range(self.random.randint(1, 6))],
            **self.maybe(0.5, renameResources={OLD_GPU: GPU}, tenants=[
                {"namespaces": self.some(NAMESPACES), **self.settings()}])}]

    def container(self, name, volumes):
        limits = {resource: self.one(["0", "1", "1", "1", "2"]) for resource in self.some(
            [GPU, GPU, GPU, OLD_GPU, "nvidia.com/mig-1g.5gb", "google.com/tpu", "cpu"])}
        limits.update(self.maybe(0.03, **{"nvidia.com/gpumem": "9", "volcano.sh/vgpu-number": "1"}))
        mounts = [{"name": self.one(volumes), "mountPath": path, **self.maybe(0.5, readOnly=True)}
                  for path in self.some(MOUNT_PATHS)] if volumes else None
        context = {**self.maybe(0.3, privileged=self.chance(0.6)),
                   **self.maybe(0.6, allowPrivilegeEscalation=False, runAsNonRoot=True,
                                runAsUser=self.one([7, STAMPS["runAsUser"]]))}
        sections = self.one([["limits"], ["limits", "requests"]])
        return {"name": name, "image": self.one(IMAGES),
                **self.maybe(0.7, resources={key: dict(limits) for key in sections}),
                **self.maybe(0.35, env=self.variables(), volumeMounts=mounts,
                             securityContext=context, future={"a": [None, 1]}),
                **self.maybe(0.1, env=[VOID], securityContext=dict(STAMPS)),
                **self.maybe(0.06, envFrom=[{"secretRef": {"name": "s"}}])}

    def pod(self, name):
        volumes = self.some(VOLUMES, 2, 0)
        sources = [{"emptyDir": {}}, {"emptyDir": {}}, {"hostPath": {"path": self.one(PATHS)}}]
        init = {**self.container("init", volumes), **self.maybe(0.5, restartPolicy="Always")}
        manifest = pod(
            *[self.container(each, volumes) for each in ["app", *self.some("bc", 2, 0)]], name=name,
            labels=self.maybe(0.4, **{"team": "robots", "gpugate.io/privileged": "true",
                                      "gpugate.io/library-path": "true"}) or None,
            annotations={**self.maybe(0.4, **{"openshift.io/scc": "restricted-v2"}),
                         **self.maybe(0.2, **{"gpugate.io/hidden": "app,b"}),
                         **self.maybe(0.05, **{"gpugate.io/keep-image-env": f"A,{VISIBLE}",
                                               "openshift.io/required-scc": "restricted-v2",
                                               "gpugate.io/skip-profiles": "p0,gpu",
                                               "gpugate.io/profiles": "forged",
                                               "cdi.k8s.io/a": "nvidia.com/gpu=0"})} or None,
            volumes=[{"name": each, **self.one(sources)} for each in volumes],
            nodeSelector=self.maybe(0.35, **ARM64, **{"gpugate.io/jetpack": self.one("456")},
                                    pool="own") or None,
            **self.maybe(0.15, activeDeadlineSeconds=self.one([60, 99999]),
                         schedulerName=self.one(["default-scheduler", "own"])),
            **self.one([{}, {"priority": 0, "preemptionPolicy": "PreemptLowerPriority"},
                        {"priorityClassName": "own", "priority": 5}]),
            **self.maybe(0.3, initContainers=[init], serviceAccountName=self.one(ACCOUNTS),
                         tolerations=self.some(TOLERATIONS)),
            **self.maybe(0.1, runtimeClassName="own",
                         imagePullSecrets=self.one([[{"name": "a"}], DEFAULT_SECRETS]),
                         affinity=affinity([("kubernetes.io/arch", "In", ["arm64"])])))
        if self.chance(0.3):
            overlay(manifest, self.placement())
        if self.chance(0.1):
            manifest["spec"]["resourceClaims"] = [{**CLAIM, "name": each}
                                                  for each in self.some("ab")]
            manifest["spec"]["containers"][0].setdefault("resources", {})["claims"] = [
                {"name": manifest["spec"]["resourceClaims"][0]["name"]}]
        if self.chance(0.05):
            overlay(manifest, {"metadata": {"annotations": {"gpu-fraction": "0.5"}},
                               "spec": {"schedulerName": "kai-scheduler"}})
        if self.chance(0.3):
            self.break_baseline(manifest)
        manifest["metadata"]["namespace"] = self.one([*NAMESPACES * 6, "kube-system"])
        return manifest

    def placement(self):
        terms = [[(self.one(["model", "zone"]), self.one(["In", "In", "NotIn"]), self.some(MODELS))]
                 for _ in range(self.random.randint(1, 2))]
        return {"spec": self.one([{"nodeSelector": {"model": self.one(MODELS)}},
                                  {"affinity": affinity(*terms)}, {"affinity": affinity(*terms)},
                                  {"affinity": pinned_to("node")}])}

    def break_baseline(self, manifest):
        offender = copy.deepcopy(self.one(BREAKING[self.one(sorted(set(BREAKING) - {"hostPath"}))]))
        first, = offender["spec"].pop("containers")
        del first["image"], offender["metadata"]["name"]
        overlay(manifest["spec"]["containers"][0], first)
        overlay(manifest, offender)
