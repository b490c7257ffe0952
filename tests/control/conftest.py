"""A control plane of its own, since the writer acts on every namespace. It has no node."""

import itertools

import pytest

from support.cluster import Cluster
from support.helm import Release
from support.process import run
from support.writer import Writer, await_limits

# The account of `cloud` is not a preset's, and so gets no SCC.
POLICY = {
    "namespaceSets": {
        "labelled": {"matchLabels": {"gpugate.io/trusted": "true"}, "labelsTrusted": True},
        "capped": {"matchLabels": {"capped": "true"}, "labelsTrusted": True},
        "trusted": ["nvidia", "robots-*", "@labelled"]},
    "exempt": {"namespaces": ["robots-exempt"]},
    "hideUnrequestedGPUs": False,  # no webhook runs to do it, so every pod would be a finding
    "tenants": [{"namespaces": ["capped-*", "@capped", "robots-exempt"],
                 "gpuQuota": {"nvidia.com/gpu": 10, "gpu.nvidia.com": 10}}],
    "profiles": [
        {"name": "cloud", "match": {"namespaces": ["cloud-*"]},
         "add": {"serviceAccountName": "bucket-reader"}}]}

VALUES = {"policy": {"presets": ["openshift"], "custom": POLICY}, "tls": {"mode": "auto"},
          "control": {"accounts": True, "quotas": True, "reports": True},
          "watchNamespaces": True,
          "webhook": {"failurePolicy": "Ignore", "namespaceSelector": {"matchExpressions": [
              {"key": "another-release", "operator": "DoesNotExist"}]}}}


@pytest.fixture(scope="session")
def client_authority(tmp_path_factory):
    """A certificate that is its own authority, for a user who may do anything, and its key."""
    folder = tmp_path_factory.mktemp("client")
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=certified/O=system:masters", "-keyout", folder / "key",
        "-out", folder / "crt")
    return folder / "crt", folder / "key"


@pytest.fixture(scope="session")
def cluster(client_authority):
    with Cluster([f"--client-ca-file={client_authority[0]}",
                  "--etcd-compaction-interval=1s"]) as started:
        # All that OpenShift has of the SCC that RBAC can see.
        started.admin.create({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
            "metadata": {"name": "system:openshift:scc:privileged"},
            "rules": [{"apiGroups": ["security.openshift.io"], "resourceNames": ["privileged"],
                       "resources": ["securitycontextconstraints"], "verbs": ["use"]}]}).require()
        yield started


@pytest.fixture(scope="session")
def release(cluster):
    """Every job is on. A test that applies other values puts these back."""
    made = Release(cluster)
    made.values = VALUES
    made.apply(VALUES)
    return made


@pytest.fixture
def writer(cluster, release, gpugate, tmp_path):
    made = Writer(cluster, gpugate, tmp_path)
    await_limits(cluster, made.client, ["certificates", "accounts", "scc", "quotas"])
    return made


@pytest.fixture(scope="session")
def namespace(cluster):
    """Makes a new namespace whose name has a prefix, and returns the name."""
    serials = itertools.count()

    def make(prefix, labels=None, **metadata):
        name = f"{prefix}-{next(serials)}"
        cluster.admin.post("/api/v1/namespaces",
                           {"metadata": {"name": name, "labels": labels, **metadata}}).require()
        return name

    return make
