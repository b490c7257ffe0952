"""Time inside the server to mutate and then validate one object, with 100 and 1,000 of each."""

from support.kinds import ray_cluster, template
from support.pods import container, pod, review
from support.server import Server, patched

SIZES = (100, 1000)
REPEATS = 100
TRUSTED = {"namespace": "nvidia"}
ARM = {"kubernetes.io/arch": "arm64"}


def containers(count):
    """Each gets the Tegra profile: privilege, variables and eight mounts, all then granted."""
    return {}, pod(*(container(f"c{n}", gpus=1) for n in range(count)), nodeSelector=ARM)


def variables(count):
    env = [{"name": f"VARIABLE_{n}", "value": "x"} for n in range(count)]
    return {}, pod(container(gpus=1, env=env))


def volumes(count):
    """Each is a mounted host path that a grant covers."""
    mounts = [{"name": f"v{n}", "mountPath": f"/v{n}", "readOnly": True} for n in range(count)]
    paths = [{"name": f"v{n}", "hostPath": {"path": f"/usr/local/cuda/lib64/{n}"}}
             for n in range(count)]
    return {}, pod(container(gpus=1, volumeMounts=mounts), volumes=paths, nodeSelector=ARM)


def profiles(count):
    """Each matches, and adds a variable and a toleration."""
    entries = [{"name": f"p{n}", "add": {"env": [{"name": f"P{n}", "value": "x"}],
                                         "tolerations": [{"key": f"t{n}", "operator": "Exists"}]}}
               for n in range(count)]
    return {"profiles": entries}, pod(container(gpus=1))


def grants(count):
    """All are for the pod's namespace, and only the last for its account."""
    entries = [{"namespaces": ["nvidia"], "serviceAccounts": [f"a{n}"], "allow": ["privileged"]}
               for n in range(count)]
    return {"grants": entries}, pod(container(gpus=1, securityContext={"privileged": True}),
                                    serviceAccountName=f"a{count - 1}")


def templates(count):
    """A RayCluster's, each of which gets the Tegra profile."""
    return {}, ray_cluster(*[template(container(gpus=1), nodeSelector=ARM)] * count)


def milliseconds(binary, folder, policy, manifest):
    with Server(binary, folder, ["default", "multi-tenant", policy],
                ["--mutate-workloads"]) as server:
        mutated = patched(manifest, server.review("/mutate", review(manifest, **TRUSTED)))
        assert mutated != manifest
        for _ in range(REPEATS):
            server.review("/mutate", review(manifest, **TRUSTED))
            assert server.review("/validate", review(mutated, **TRUSTED))["allowed"]
        return server.mean_review_seconds() * 1e3


def measure(binary, folder):
    rows = [["Of", *(f"{size:,}" for size in SIZES), "Ratio"]]
    for case in (containers, variables, volumes, profiles, grants, templates):
        small, large = (milliseconds(binary, folder, *case(size)) for size in SIZES)
        rows.append([case.__name__.title(), f"{small:.2f} ms", f"{large:.2f} ms",
                     f"{large / small:.1f}"])
    return rows
