"""Renders and installs the chart."""

import json
import os
import tempfile

import yaml

from support import ROOT, tools
from support.process import run

CHART = ROOT / "chart"
VERSIONS = {"helm4": "helm", "helm3": "helm3"}  # a test's id, and the name for tools.require()
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
ANY_IMAGE = {"repository": "registry.example/gpugate"}


def helm(*arguments, version="helm4", values=None, check=True):
    with tempfile.TemporaryDirectory() as home:
        return run(tools.require(VERSIONS[version]), *arguments,
                   *(["--values", "-"] if values else []), input=json.dumps(values), check=check,
                   env={**os.environ, "HELM_CACHE_HOME": home, "HELM_CONFIG_HOME": home})


def template(values=None, *arguments, name="gpugate", namespace="gpugate", chart=CHART, **options):
    """Runs `helm template`, as Argo CD does: with no cluster to look at."""
    return helm("template", name, chart, "--namespace", namespace, *arguments,
                values={"image": ANY_IMAGE, **(values or {})}, **options)


def render(*arguments, **options):
    """The objects that template() gives."""
    return [found for found in yaml.load_all(template(*arguments, **options).stdout, LOADER)
            if found]


def of_kind(objects, kind):
    return [found for found in objects if found["kind"] == kind]


def one(objects, kind, name=None):
    [found] = [each for each in of_kind(objects, kind) if name in (None, each["metadata"]["name"])]
    return found


def mounted_arguments(objects, kind, folder, name=None):
    """The arguments of a Job or Deployment, with its ConfigMaps written out below `folder`."""
    spec = one(objects, kind, name)["spec"]["template"]["spec"]
    [container] = spec["containers"]
    maps = {volume["name"]: volume["configMap"]["name"]
            for volume in spec["volumes"] if "configMap" in volume}
    for mount in container["volumeMounts"]:
        if mount["name"] in maps:
            target = folder / mount["mountPath"].lstrip("/")
            target.mkdir(parents=True)
            for key, text in one(objects, "ConfigMap", maps[mount["name"]])["data"].items():
                (target / key).write_text(text)
    return [f"{folder}{word}" if word.startswith("/") else word for word in container["args"]]


class Release:
    """The release `gpugate` in a cluster. Leaving a `with` block uninstalls it.

    With no `image` there is taken to be no node: the hook is left out, and no replica ever runs.
    The hook takes seconds, so `hooks=False` leaves it out on a node too.
    """

    def __init__(self, cluster, image=None, version="helm4", namespace="gpugate", hooks=True):
        self.cluster = cluster
        self.namespace = namespace
        self._image = image
        self._hooks = bool(image and hooks)
        self._version = version

    def helm(self, *arguments, **options):
        return helm(*arguments, "--kubeconfig", self.cluster.kubeconfig,
                    "--namespace", self.namespace, version=self._version, **options)

    def apply(self, values=None, *arguments, check=True, chart=CHART):
        """Installs or upgrades, to exactly these values."""
        if self._image:
            image = dict(zip(("repository", "tag"), self._image.split(":")))
            arguments += ("--wait", "--timeout=3m")
        else:
            image = ANY_IMAGE
        if not self._hooks:
            # The schemas take seconds to fetch, and the API server checks each object anyway.
            arguments += ("--no-hooks", "--disable-openapi-validation")
        return self.helm("upgrade", "--install", "gpugate", chart, "--create-namespace", *arguments,
                         values={"image": image, **(values or {})}, check=check)

    def uninstall(self):
        self.helm("uninstall", "gpugate", "--ignore-not-found")

    def replicas(self):
        """The server's pods, including those that are stopping."""
        return self.cluster.admin.get(
            f"/api/v1/namespaces/{self.namespace}/pods",
            labelSelector="app.kubernetes.io/component=webhook").require()["items"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.uninstall()
