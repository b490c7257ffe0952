"""gpugate on loopback, registered with a real API server by URL."""

import base64
import contextlib
import copy
import functools
import itertools
import re

from support import helm
from support.api import collection
from support.process import wait_for
from support.server import Server

REGISTRATION = "admissionregistration.k8s.io/v1"
KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")

_serials = itertools.count()


def refusals(answer):
    """The lines of gpugate's refusal, each `rule: message`. None at all if it was admitted."""
    if answer.ok:
        return []
    assert answer.status == 403 and 'gpugate.io" denied' in answer.message, answer.message
    return re.findall(r"^- (.*)", answer.message, re.MULTILINE)


def rules_in(lines):
    """The rules that lines of a refusal, or warnings, begin with."""
    return {found[1] for line in lines if (found := re.match(r"(\w+): ", line))}


@functools.cache
def _chart(mutate_workloads):
    return helm.render(values={"webhook": {"failClosedFor": "all",
                                           "mutateWorkloads": mutate_workloads}})


def client_config(server, path):
    return {"url": server.url + path, "caBundle": base64.b64encode(server.ca.read_bytes()).decode()}


def chart_webhooks(kind, server, mutate_workloads=False):
    """The chart's webhooks, aimed at `server`. Their filters go, so that gpugate decides."""
    webhooks = copy.deepcopy(helm.one(_chart(mutate_workloads), kind)["webhooks"])
    for webhook in webhooks:
        webhook.pop("matchConditions", None)
        webhook.pop("namespaceSelector")
        webhook.update(timeoutSeconds=30, clientConfig=client_config(
            server, webhook["clientConfig"]["service"]["path"]))
    return webhooks


@contextlib.contextmanager
def registered(cluster, server, kind, name, webhooks):
    """Keeps a webhook configuration in force for a `with` block.

    The API server learns of a configuration some time after storing it. So each gets one more
    webhook, which fails every ConfigMap with a label of its own, to show when it is in force.
    """
    label = {"registration": str(next(_serials))}
    marker = {"name": "marker.tests.example", "admissionReviewVersions": ["v1"],
              "sideEffects": "None", "clientConfig": client_config(server, "/absent"),
              "objectSelector": {"matchLabels": label},
              "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"],
                         "operations": ["CREATE"]}]}
    marked = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m", "labels": label}}

    def in_force():
        return marker["name"] in cluster.admin.create(marked, "default", dry_run=True).message

    cluster.admin.create({"apiVersion": REGISTRATION, "kind": kind, "metadata": {"name": name},
                          "webhooks": [*webhooks, marker]}).require()
    try:
        wait_for(in_force, f"{kind} {name}", interval=0.02)
        yield
    finally:
        cluster.admin.delete(f"{collection(REGISTRATION, kind)}/{name}").require()
        wait_for(lambda: not in_force(), f"{kind} {name} to go", interval=0.02)


class Gate:
    """At most one gpugate in front of the cluster at a time."""

    def __init__(self, cluster, binary, folder):
        self._cluster = cluster
        self._binary = binary
        self._folder = folder
        self._serving = contextlib.ExitStack()
        self._registered = contextlib.ExitStack()
        self._settings = None
        self.server = None

    def use(self, *policies, binary=None, flags=()):
        """Puts these presets, paths and maps in force, unless they already are."""
        settings = (policies, binary, flags)
        if settings == self._settings:
            return
        self.remove()
        self.server = self._serving.enter_context(
            Server(binary or self._binary, self._folder, policies, flags))
        for kind in KINDS:
            self._registered.enter_context(registered(
                self._cluster, self.server, kind, "gpugate",
                chart_webhooks(kind, self.server, "--mutate-workloads" in flags)))
        self._settings = settings

    def stop(self):
        """An outage: the server goes, and its webhooks stay. Fails if it did not exit cleanly."""
        self._settings = None
        self._serving.close()

    def remove(self):
        self._registered.close()
        self.stop()
