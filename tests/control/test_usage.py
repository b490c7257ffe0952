"""What `gpugate control` refuses before it asks any cluster."""

import pytest

from support.process import run


@pytest.mark.parametrize("flags, cause", [
    ([], "at least one of --accounts, --certificates, --quotas and --reports"),
    (["--reports", "--once", "--metrics-listen=127.0.0.1:0"], "--once serves no metrics"),
    (["--reports", "--interval=0"], "--interval must be a whole number from 1"),
    (["--certificates", "--days=1", "--overlap=7201"], "--overlap may be at most a twelfth"),
    (["--accounts", "--kubeconfig=/absent"], "/absent: No such file")])
def test_bad_usage(gpugate, flags, cause):
    done = run(gpugate, "control", *flags, check=False, env={})
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
