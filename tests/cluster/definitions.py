"""Stand-ins for operators' CRDs. They take any fields, and no operator acts on them."""

import contextlib

from support.api import collection
from support.process import wait_for

DEFINITIONS = "apiextensions.k8s.io/v1"


@contextlib.contextmanager
def defined(cluster, kinds):
    """`kinds` are pairs of apiVersion and kind. Those named Cluster... have no namespace."""
    names = []
    for api_version, kind in kinds:
        group, version = api_version.split("/")
        plural = collection(api_version, kind).rpartition("/")[2]
        names.append(f"{plural}.{group}")
        cluster.admin.create({
            "apiVersion": DEFINITIONS, "kind": "CustomResourceDefinition",
            "metadata": {"name": names[-1],
                         "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
            "spec": {"group": group, "names": {"kind": kind, "plural": plural},
                     "scope": "Cluster" if kind.startswith("Cluster") else "Namespaced",
                     "versions": [{"name": version, "served": True, "storage": True, "schema": {
                         "openAPIV3Schema": {"type": "object",
                                             "x-kubernetes-preserve-unknown-fields": True}}}]},
        }).require()
    wait_for(lambda: all(cluster.admin.get(collection(*kind)).ok for kind in kinds), "the CRDs")
    try:
        yield
    finally:
        cluster.kubectl("delete", "customresourcedefinitions", *names)
