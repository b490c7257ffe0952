"""gpugate on loopback, registered as the chart would: its filters and failure policies stay."""

import contextlib

from cluster.gate import KINDS, client_config, registered
from support import helm
from support.server import Server


@contextlib.contextmanager
def installed(cluster, binary, folder, values, namespace="gpugate"):
    """Gives an ExitStack that holds the server, as `.server`; closing it is an outage."""
    objects = helm.render(values=values, namespace=namespace)
    words = helm.mounted_arguments(objects, "Deployment", folder / "mounted", "gpugate")
    policies = [value for flag, value in zip(words, words[1:]) if flag == "--policy"]
    flags = [word for word in words if word in ("--mutate-workloads", "--watch-namespaces")]
    if "--watch-namespaces" in flags:
        flags.append(f"--kubeconfig={cluster.kubeconfig}")
    with contextlib.ExitStack() as serving, contextlib.ExitStack() as registrations:
        server = serving.server = serving.enter_context(Server(binary, folder, policies, flags))
        for kind in KINDS:
            webhooks = helm.one(objects, kind)["webhooks"]
            for webhook in webhooks:
                path = webhook["clientConfig"]["service"]["path"]
                webhook.update(timeoutSeconds=30, clientConfig=client_config(server, path))
            registrations.enter_context(registered(cluster, server, kind, "gpugate", webhooks))
        yield serving
