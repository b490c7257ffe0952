"""How long the cache of namespaces lags once the API server is ready again."""

import time

from support.namespaces import NamespaceCluster
from support.pods import container, pod, review
from support.process import wait_for
from support.server import Server

AWAY_SECONDS = (0, 15)
POLICY = {"namespaceSets": {"large": {"matchLabels": {"size": "large"}}}, "maxGPUsPerPod": 1,
          "tenants": [{"namespaces": ["@large"], "maxGPUsPerPod": 2}]}


def measure(binary, folder):
    rows = [["The API server stays down for", "A removed label still holds for"]]
    with NamespaceCluster() as api, Server(binary, folder, [POLICY],
                                           api.watch_flags(folder)) as server:
        for away in AWAY_SECONDS:
            name = api.make(f"away-{away}", {"size": "large"})
            request = review(pod(container(gpus=2)), name)
            assert server.review("/validate", request)["allowed"]
            with api.down():
                time.sleep(away)
            ready = time.monotonic()
            api.label(name, {"size": None})
            wait_for(lambda: not server.review("/validate", request)["allowed"], "a refusal",
                     interval=0.02)
            rows.append([f"{away} s", f"{time.monotonic() - ready:.1f} s"])
    return rows
