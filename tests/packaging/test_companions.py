"""The manual page, the completion, the docs and the presets' suites keep up with the binary."""

import re

import pytest
import yaml

from support import ROOT, tools
from support.process import run

PRESETS = sorted(path.stem for path in (ROOT / "policies").glob("*.yaml"))
MANUAL = ROOT / "packaging/gpugate.1"


@pytest.fixture(scope="module")
def flags(gpugate):
    """Each command's long flags."""
    commands = re.findall(r"^  ([a-z]+) ", run(gpugate, "--help").stdout, re.M)
    assert {"serve", "preflight"} <= set(commands)
    return {command: re.findall(r"^ +(?:-., )?(--[a-z-]+)",
                                run(gpugate, command, "--help").stdout, re.M)
            for command in commands}


def complete(gpugate, *words, **options):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_gpugate; echo "${COMPREPLY[@]}"')
    return run("bash", "-c", script, ROOT / "packaging/gpugate.bash", gpugate, *words,
               **options).stdout.split()


@pytest.mark.parametrize("page", [MANUAL, ROOT / "docs/commands.md"], ids=lambda path: path.name)
def test_reference_names_every_command_and_flag(flags, page):
    text = page.read_text().replace("\\-", "-")
    assert set(re.findall(r"^(?:\.SS|##) ([a-z]+)$", text, re.M)) == set(flags)
    assert {flag for names in flags.values() for flag in names if flag not in text} == set()


def test_manual_page_renders_without_warnings():
    done = run(tools.require("groff"), "-man", "-ww", "-Tascii", "-P-cbou", MANUAL)
    assert done.stderr == ""
    assert "gpugate - Kubernetes admission webhook" in done.stdout


def test_completion_offers_commands_and_flags(gpugate, flags):
    assert complete(gpugate, "") == [*flags, "--help", "--version"]
    assert complete(gpugate, "s") == ["suggest", "serve"]
    for command, names in flags.items():
        assert complete(gpugate, command, "--") == names


@pytest.mark.parametrize("words, offered", [
    (["check", "-o", ""], ["text", "json", "yaml", "junit"]),
    (["serve", "--log-level", "d"], ["debug"]),
    (["lint", "--policy", "g"], ["gke", "grants.yaml"]),
    (["check", "--explain", "g"], ["grants.yaml"]),
    (["serve", "--tls-key", "g"], ["grants.yaml"]),
    (["serve", "--threads", ""], []),
    (["nonsense", ""], []),
])
def test_completion_offers_values(gpugate, tmp_path, words, offered):
    (tmp_path / "grants.yaml").touch()
    assert complete(gpugate, *words, cwd=tmp_path) == offered


@pytest.mark.parametrize("preset", PRESETS)
def test_preset_passes_its_suite(gpugate, preset):
    done = run(gpugate, "test", ROOT / f"policies/tests/{preset}.test.yaml")
    assert re.search(r"^[1-9]\d* passed, 0 failed$", done.stdout, re.M)


@pytest.mark.parametrize("preset", PRESETS)
def test_docs_name_a_presets_sets_profiles_and_grants(preset):
    policy = yaml.safe_load((ROOT / f"policies/{preset}.yaml").read_text())
    common, *sections = (ROOT / "docs/presets.md").read_text().split("\n## ")
    [section] = [text for text in sections
                 if preset in re.split(", | and ", text.partition("\n")[0])]
    names = [*policy.get("namespaceSets", []),
             *(entry["name"] for key in ("profiles", "grants") for entry in policy.get(key, []))]
    assert [name for name in names if f"`{name}`" not in common + section] == []


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [(page, *link.partition("#")[::2]) for page in pages
             for link in re.findall(r"]\((?!https?:)([^)]+)\)", page.read_text())]
    assert links
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                              for heading in headings], f"{page.name} links to {path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"]\(docs/([^)#]+)", (ROOT / "README.md").read_text()))
    assert {page.name for page in ROOT.glob("docs/*.md")} == listed
