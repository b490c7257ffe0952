"""Random pods and policies, drawn from few enough names that they often meet.

GPUGATE_SEED and GPUGATE_POLICIES choose another or a longer run of the tests that use them.
"""

import copy
import functools
import json
import os
from typing import NamedTuple

from blackbox.baseline import BREAKING
from support.pods import (ADDED, ARM64, CLAIM, GPU, GPU_TOLERATION, VISIBLE, VOID, affinity,
                          pinned_to, pod)
from support.policies import PRESETS
from support.process import run

SEED = os.environ.get("GPUGATE_SEED", "1")
POLICIES = int(os.environ.get("GPUGATE_POLICIES", "30"))
OLD_GPU = "alpha.kubernetes.io/nvidia-gpu"
NAMESPACES = ["team", "lab-1", "nvidia", "training"]
ACCOUNTS = ["default", "trusted", "nvidia-deviceplugin", "trainer"]
IMAGES = ["nvcr.io/nvidia/cuda:12", "registry.example/app:1"]
PATHS = ["/dev/nvmap", "/opt/lib", "/opt/lib/tegra", "/dev/nvidia0", "/usr/local/cuda/lib64"]
MOUNT_PATHS = [*PATHS, "/dev/shm", "/data", "/var/run/nvidia-container-devices/all"]
VOLUMES = ["data", "gpugate-dev-nvmap", "gpugate-opt-lib", "gpugate-shm"]
DEFAULT_SECRETS = [{"name": "default-dockercfg-x7k2p"}]
STAMPS = {"allowPrivilegeEscalation": False, "runAsNonRoot": True, "runAsUser": 1000650000}
EXPIRED = "2020-01-01"
DATES = [EXPIRED, "2999-01-01"]
SYSTEM_CLASS = "system-node-critical"
MODELS = ["t4", "l4", "h100"]
VARIABLES = {"A": ["1", "$(B)"], "B": ["2", "$(A)"], VISIBLE: ["void", "all", ""],
             "LD_LIBRARY_PATH": ["/lib"], "NVIDIA_GDS": ["enabled", "disabled"]}
TOLERATIONS = [GPU_TOLERATION, {"operator": "Exists"}, {"key": GPU, "value": "present"},
               {"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5},
               {"key": "a", "operator": "Exists", "effect": "NoExecute"}]


class Keys(NamedTuple):
    """What a policy can say."""
    rules: list  # with the groups
    settings: list
    tenant: list  # besides the settings
    matches: list
    additions: list
    grant: list


@functools.cache
def keys_of(binary):
    def inside(schema):
        """What a record holds, or the records of a list."""
        schema = schema.get("anyOf", [schema])[0]
        return inside(schema["items"]) if "items" in schema else schema.get("properties", schema)

    top = inside(json.loads(run(binary, "policy", "--schema").stdout))
    tenant, profile = inside(top["tenants"]), inside(top["profiles"])
    return Keys(inside(top["rules"])["propertyNames"]["enum"],
                [key for key in tenant if key in top], [key for key in tenant if key not in top],
                list(inside(profile["match"])), list(inside(profile["add"])),
                list(inside(top["grants"])))


def overlay(base, top):
    for key, value in top.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            overlay(base[key], value)
        else:
            base[key] = copy.deepcopy(value)


class Generator:
    def __init__(self, binary, random):
        self.keys, self.random, self.one = keys_of(binary), random, random.choice

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, choices, most=2, least=1):
        return self.random.sample(list(choices), self.random.randint(least, most))

    def maybe(self, probability, **fields):
        return {key: value for key, value in fields.items() if self.chance(probability)}

    def variables(self):
        return [{"name": name, "value": self.one(VARIABLES[name])} for name in self.some(VARIABLES)]

    def fill(self, keys, usual, values):
        """Some of the schema's `keys`. A key that `values` lacks fails every property test. Each
        value may come with a probability of its own."""
        drawn = {key: values[key] if isinstance(values[key], tuple) else (usual, values[key])
                 for key in keys}
        return {key: value for key, (chance, value) in drawn.items() if self.chance(chance)}

    def settings(self):
        modes = ["enforce", "enforce", "warn", "audit", "ignore"]
        return self.fill(self.keys.settings, 0.3, {
            "rules": (1, {rule: self.one(modes) for rule in self.some(
                [*self.keys.rules, "gpuBypass", "gpuToleration"], 7)}),
            "hideUnrequestedGPUs": (0.4, self.chance(0.7)),
            "maxGPUsPerPod": (0.4, self.one([1, 2, 4])),
            "gpuLimits": {self.one([GPU, "nvidia.com/mig-*"]): self.one([0, 1, 2])},
            "maxClaimsPerPod": 1, "gpuPool": {"model": self.some(MODELS)},
            "maxGPURuntime": self.one(["1h", "8h"]), "helpText": "Ask.",
            "maxPerGPU": (0.25, {"cpu": self.one(["500m", 1])}),
            "allowedImages": (0.15, self.some(["nvcr.io/*", "registry.example/*"])),
            "allowedPriorityClasses": (0.15, self.some(["own", "p0", "p1"], 2, 0)),
            "allowedTolerations": (0.15, self.some(["a", GPU], 2, 0)),
            "requiredLabels": (0.2, self.one([{"cost": {"value": self.one("ab")}},
                                              {"cost": {"oneOf": ["a*"]}}])),
            "restrictedDefaults": (0.2, self.chance(0.8)),
            "gpuQuota": (0.1, {self.one([GPU, "gpu.nvidia.com"]): 4})})

    def tenant(self, name):
        entry = {**self.settings(), **self.fill(self.keys.tenant, 0.2, {
            "namespaces": (1, self.some(NAMESPACES)), "name": name, "disabled": (0, True),
            "pods": {"matchLabels": {"tier": "low"}}, "expires": self.one(DATES)})}
        if "pods" in entry:
            for key in "gpuQuota", "requiredLabels":
                entry.pop(key, None)
        if "expires" in self.keys.tenant and self.chance(0.3):
            entry[self.one(["maxGPURuntime", "gpuPool", "allowedImages", "maxGPUsPerPod"])] = "none"
        return entry

    def profile(self, name):
        mounts = [{"path": path, **self.maybe(0.4, readOnly=True)} for path in self.some(PATHS)]
        if self.chance(0.2):
            mounts[0]["mountPath"] = "/data"
        return {"name": name, "match": self.fill(self.keys.matches, 0.1, {
            "namespaces": (1, self.some([*NAMESPACES, "*"], 4, 2)),
            "containers": (0.2, self.one(["all", "all", "claiming"])),
            "labels": (0.2, {"team": "robots"}), "unlessNodeLabels": ["gpugate.io/jetpack"],
            "images": ["nvcr.io/*"], "nodeLabels": ARM64,
            "resources": self.some([GPU, OLD_GPU, "*/tpu"]),
        }), "add": self.fill(self.keys.additions, 0.3, dict(
            env=self.variables(), tolerations=self.some(TOLERATIONS), privileged=True,
            nodeSelector=self.one([{"pool": name}, {"pool": name}, {"model": self.one(MODELS)}]),
            runtimeClassName=name, hostMounts=mounts, schedulerName=name,
            labels={self.one(["queue", "queue", "cost"]): name},
            annotations={self.one(["example.com/a", "example.com/a", "cdi.k8s.io/b"]): name},
            priorityClassName=self.one([name, name, name, SYSTEM_CLASS]),
            capabilities=self.some(["NET_RAW", "CHOWN", "IPC_LOCK"]),
            serviceAccountName=self.one(ACCOUNTS), imagePullSecrets=[{"name": self.one("ab")}],
            runAsImageUser=True, sharedMemory=self.one(["1Gi", "2Gi"]),
            restrictedDefaults=(0.15, True)))}

    def grant(self, name):
        paths = [{"path": path, **self.maybe(0.4, readOnly=True)}
                 for path in self.some([*PATHS, "/dev", "/opt"], 3)]
        return self.fill(self.keys.grant, 0.15, {
            "name": (1, name), "namespaces": (1, self.some([*NAMESPACES, "*"], 3)),
            "serviceAccounts": (1, self.some(ACCOUNTS)),
            "allow": (1, self.some(["privileged", "hostPath", "baseline", "*"])
                      + self.some(self.keys.rules)),
            "hostPaths": (0.3, paths), "capabilities": (0.3, ["NET_RAW"]),
            "images": (0.3, ["nvcr.io/*"]), "containers": ["app", "init"],
            "hostNamespaces": ["network"], "hostPorts": ["8000-8999"], "variables": ["NVIDIA_GDS"],
            "envFrom": ["s"], "priorityClasses": [self.one(["own", SYSTEM_CLASS])],
            "tolerations": ["a"], "expires": (0.1, self.one(DATES)), "owner": "lab",
            "reason": "RDMA", "combine": "join", "disabled": (0, True)})

    def policies(self, number):
        """Each preset in turn, and then with other presets and a random policy on top."""
        presets = [PRESETS[number % len(PRESETS)]]
        if number < len(PRESETS):
            return presets
        presets += self.some(["multi-tenant", "permissive"], 1, 0)
        presets[1:1] = self.some(["dra", "kai", "hami", "volcano", "openshift-platform"], 2, 0)
        return presets * self.chance(0.6) + [{
            **self.settings(),
            "profiles": [self.profile(f"p{n}") for n in range(self.random.randint(2, 6))],
            "grants": [self.grant(f"g{n}") for n in range(self.random.randint(1, 6))],
            **self.maybe(0.5, renameResources={OLD_GPU: GPU}, tenants=[
                self.tenant(f"t{n}") for n in range(self.random.randint(1, 2))])}]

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
                **self.maybe(0.1, env=[VOID]), **self.maybe(0.2, securityContext=dict(STAMPS)),
                **self.maybe(0.06, envFrom=[{"secretRef": {"name": "s"}}])}

    def pod(self, name):
        volumes = self.some(VOLUMES, 2, 0)
        sources = [{"emptyDir": {"medium": "Memory"}}] * 4 + [
            {"nfs": {"server": "nfs.example"}}, *[{"hostPath": {"path": self.one(PATHS)}}] * 2]
        init = {**self.container("init", volumes), **self.maybe(0.5, restartPolicy="Always")}
        manifest = pod(
            *[self.container(each, volumes) for each in ["app", *self.some("bc", 2, 0)]], name=name,
            labels=self.maybe(0.4, **{"team": "robots", "gpugate.io/privileged": "true",
                                      "gpugate.io/library-path": "true", "tier": "low",
                                      "cost": self.one("ab")}) or None,
            annotations={**self.maybe(0.4, **{"openshift.io/scc": "restricted-v2"}),
                         **self.maybe(0.05, **{"gpugate.io/keep-image-env": f"A,{VISIBLE}",
                                               "openshift.io/required-scc": "restricted-v2",
                                               "gpugate.io/skip-profiles": "p0,gpu",
                                               "gpugate.io/profiles": "forged", ADDED: "/spec 1",
                                               "cdi.k8s.io/a": "nvidia.com/gpu=0"})} or None,
            volumes=[{"name": each, **self.one(sources)} for each in volumes],
            nodeSelector=self.maybe(0.35, **ARM64, **{"gpugate.io/jetpack": self.one("456")},
                                    pool="own") or None,
            **self.maybe(0.15, activeDeadlineSeconds=self.one([60, 99999]),
                         schedulerName=self.one(["default-scheduler", "own"])),
            **self.one([{}, {"priority": 0, "preemptionPolicy": "PreemptLowerPriority"},
                        {"priorityClassName": self.one(["own"] * 5 + [SYSTEM_CLASS]),
                         "priority": 5}]),
            **self.maybe(0.3, initContainers=[init], serviceAccountName=self.one(ACCOUNTS),
                         tolerations=self.some(TOLERATIONS)),
            **self.maybe(0.25, imagePullSecrets=self.one([[{"name": "a"}], DEFAULT_SECRETS])),
            **self.maybe(0.1, runtimeClassName="own",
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
        if self.chance(0.05):
            manifest["spec"]["terminationGracePeriodSeconds"] = 10 ** 6
        if self.chance(0.03):
            manifest["spec"]["nodeName"] = "node"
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
