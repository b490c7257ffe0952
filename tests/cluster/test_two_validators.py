"""Where only some pods fail closed, each new pod is judged by one of the chart's two validators."""

import pytest

from cluster.installed import installed
from support.pods import FORGED, container, host_path_pod, limited, with_spec

OWN_LABELS = {"app.kubernetes.io/name": "gpugate"}
CLOSED, OPEN = "pods.validate.gpugate.io", "other-pods.validate.gpugate.io"


def root_mounted(main, **metadata):
    manifest = with_spec(host_path_pod("/"), containers=[main])
    manifest["metadata"].update(metadata)
    return manifest


# A pod, and its validator under gpu-and-privileged and for a release in `default`.
PODS = [(root_mounted(container()), OPEN, CLOSED),
        (root_mounted(container(), annotations=FORGED), OPEN, CLOSED),
        (root_mounted(container(), labels=OWN_LABELS), OPEN, OPEN),
        (root_mounted(container(gpus=1), labels=OWN_LABELS), CLOSED, CLOSED),
        (root_mounted(limited("app", {"google.com/tpu": "1"})), CLOSED, CLOSED)]


@pytest.mark.parametrize("column, closed, namespace", [
    (1, "gpu-and-privileged", "gpugate"), (2, "auto", "default")])
def test_each_pod_is_judged_and_counted_once(cluster, gpugate, tmp_path, column, closed, namespace):
    values = {"webhook": {"failClosedFor": closed}}
    with installed(cluster, gpugate, tmp_path, values, namespace) as serving:
        for row in PODS:
            before = serving.server.validations_counted()
            message = cluster.admin.create(row[0], "default", dry_run=True).message
            assert "hostPath" in message and f'"{row[column]}"' in message
            assert serving.server.validations_counted() == before + 1
