"""The suites and the worked examples under policies/."""

from support import ROOT

POLICIES = ROOT / "policies"
UNIVERSITY = POLICIES / "examples" / "university" / "policy"


def test_every_suite_passes(cli):
    shown = cli("test", POLICIES).stdout
    assert "university.test.yaml" in shown and shown.endswith(" passed, 0 failed\n")


def test_the_university_is_short_and_lints_clean(cli):
    cli("lint", "--strict", policies=["default", UNIVERSITY])
    assert sum(len(path.read_text().splitlines()) for path in UNIVERSITY.iterdir()) < 60
