"""The few things of an author's that mutation may remove. The record brings none of them back."""

import copy

from blackbox.generate import DEFAULT_SECRETS, OLD_GPU
from support.pods import ADDED, GPU


def containers(manifest):
    return manifest["spec"].get("initContainers", []) + manifest["spec"]["containers"]


def is_privileged(container):
    return container.get("securityContext", {}).get("privileged", False)


def _from_container(old, new, is_stamped):
    context = old.get("securityContext", {})
    removable = {"allowPrivilegeEscalation": "stamp removed"}
    if is_stamped and not is_privileged(old) and context.get("runAsUser", 0) >= 10 ** 9:
        removable.update(runAsUser="user removed", runAsNonRoot="user removed")
    for key, name in removable.items():
        if is_privileged(new) and key in context and key not in new["securityContext"]:
            del context[key]
            yield name
    for section, amounts in old.get("resources", {}).items():
        if OLD_GPU in amounts and OLD_GPU not in new["resources"][section]:
            assert GPU not in amounts
            amounts[GPU] = amounts.pop(OLD_GPU)
            yield "renamed"


def without_named_removals(before, after):
    """`before` less what mutation removed and may remove, and the names of those removals."""
    kept, removals = copy.deepcopy(before), set()
    spec, annotations = kept["spec"], kept["metadata"].get("annotations", {})
    for key in ADDED, "gpugate.io/profiles":
        if annotations.get(key) != (after["metadata"].get("annotations") or {}).get(key):
            annotations.pop(key, None)
    for key, value in ("priority", 0), ("preemptionPolicy", "PreemptLowerPriority"):
        if spec.get(key) == value != after["spec"].get(key):
            assert "priorityClassName" in after["spec"]
            del spec[key]
            removals.add("priority removed")
    if (spec.get("serviceAccountName", "default") == "default"
            != after["spec"].get("serviceAccountName", "default")
            and spec.get("imagePullSecrets") == DEFAULT_SECRETS
            and "imagePullSecrets" not in after["spec"]):
        del spec["imagePullSecrets"]
        removals.add("secret removed")
    for old, new in zip(containers(kept), containers(after)):
        removals.update(_from_container(old, new, "openshift.io/scc" in annotations))
    return kept, removals
