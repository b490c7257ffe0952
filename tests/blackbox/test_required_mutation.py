"""`serve --require-mutation-unless`: a pod for which only the call to the mutator failed."""

from blackbox.webhook import Webhook
from support.pods import gpu_pod, pod
from support.process import eventually


def test_it_is_refused_while_the_file_is_absent(gpugate, folder):
    waiver = folder / "waiver"
    with Webhook(gpugate, folder, ["default", "permissive"],
                 ["--require-mutation-unless", waiver]) as server:
        assert "mutating webhook failed" in server.validate(gpu_pod()).message
        assert server.admit(gpu_pod()).allowed and server.validate(pod()).allowed
        assert server.validate(gpu_pod(), "kube-system").allowed
        waiver.touch()
        eventually(lambda: server.validate(gpu_pod()).allowed, True)
        waiver.unlink()
        eventually(lambda: server.validate(gpu_pod()).allowed, False)
