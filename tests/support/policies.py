"""Builds parts of policies, and says what the presets hold."""

# Those that stand alone.
PRESETS = ["default", "openshift", "gke", "kops", "jetson"]

# What the Tegra profile mounts, and whether read-only.
TEGRA_MOUNTS = {
    **{f"/dev/{name}": False for name in ("nvhost-ctrl", "nvhost-ctrl-gpu", "nvhost-prof-gpu",
                                          "nvmap", "nvhost-gpu", "nvhost-as-gpu")},
    "/usr/lib/aarch64-linux-gnu/tegra": True, "/usr/local/cuda/lib64": True}


def profile(name, match=None, **add):
    return {"name": name, "match": match or {}, "add": add}


def grant(name, *allow, account="trusted", namespace="team", **narrowing):
    return {"name": name, "namespaces": [namespace], "serviceAccounts": [account],
            "allow": list(allow), **narrowing}
