"""Where only some pods fail closed, each new pod is judged by one of the chart's two validators."""

from cluster.installed import installed
from support.pods import FORGED, MARKED, container, host_path_pod, limited, pod, with_spec

VALUES = {"policy": {"custom": "rules: {hostPath: enforce}"},
          "webhook": {"failClosedFor": "gpu-and-privileged"}}


def test_no_pod_falls_between_them(cluster, gpugate, tmp_path):
    def refuser(manifest):
        answer = cluster.tenant.create(manifest, "team", dry_run=True)
        assert "hostPath" in answer.message
        return answer.message.split('"')[1]

    gpu = with_spec(host_path_pod("/"), containers=[container(gpus=1)])
    with installed(cluster, gpugate, tmp_path, VALUES):
        assert {refuser(manifest) for manifest in (gpu, *MARKED)} == {"pods.validate.gpugate.io"}
        for annotations in (None, {"gpugate.io/profiles": ""}, FORGED):
            assert refuser(host_path_pod("/", annotations=annotations)) == (
                "other-pods.validate.gpugate.io")


def test_each_pod_is_counted_once(cluster, gpugate, tmp_path):
    pods = {"plain": pod(), "forged": pod(annotations=FORGED), "gpu": pod(container(gpus=1)),
            "declined": pod(container(gpus=1), annotations={"gpugate.io/skip-profiles": "gpu"}),
            "tpu": pod(limited("app", {"google.com/tpu": "1"}))}
    with installed(cluster, gpugate, tmp_path, {"policy": {"presets": ["gke"]}}) as serving:
        for name, manifest in pods.items():
            before = serving.server.validations_counted()
            cluster.tenant.create(manifest, "team", dry_run=True).require()
            assert serving.server.validations_counted() == before + 1, name
