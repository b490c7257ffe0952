"""`gpugate usage` beside the real scheduler and kubelet.

The node's GPUs are only numbers. The scheduler allocates the devices of a ResourceSlice that no
driver stands behind, so a pod with a claim is bound, and never starts.
"""

import json
import re

from support.chart_pods import container, pod
from support.holdings import DRIVER, claim, device_slice, thing
from support.node import GPUS, NAME, NodeCluster
from support.pods import GPU, PRODUCT, pod_path
from support.process import eventually, run


def sleeping(name, gpus, **fields):
    return {**container(gpus=gpus, command=["/bin/busybox", "sleep", "600"]),
            "name": name, **fields}


def test_it_agrees_with_the_scheduler(gpugate):
    with NodeCluster() as cluster:
        def usage(*words, **options):
            return json.loads(run(gpugate, "usage", "-o", "json", *words, **options).stdout)

        def is_placed(namespace, name, *containers, **spec):
            made = pod(*containers, **spec)
            made["metadata"] = {"name": name}
            cluster.admin.create(made, cluster.namespace(namespace)).require()
            found = {}

            def is_decided():
                found.update(cluster.admin.get(pod_path(namespace, name)).require())
                return "conditions" in found["status"]

            eventually(is_decided, True)
            return "nodeName" in found["spec"]

        live = ("--kubeconfig", cluster.kubeconfig)
        cluster.kubectl("label", "node", NAME, f"{PRODUCT}=T4")
        cluster.run_pod(pod(container(gpus=GPUS)), cluster.namespace("done"))
        assert is_placed("a", "staged", sleeping("app", 1), initContainers=[
            sleeping("side", 1, restartPolicy="Always"), sleeping("init", 2)])
        [free] = usage(*live)["free"]
        assert not is_placed("b", "too-large", sleeping("app", free["free"] + 1))
        assert is_placed("b", "fits", sleeping("app", free["free"]))

        cluster.admin.post("/apis/resource.k8s.io/v1/deviceclasses", {
            "metadata": {"name": DRIVER}, "spec": {}}).require()
        cluster.admin.create(device_slice(
            {f"gpu-{n}": {"productName": "H100"} for n in range(3)}, NAME)).require()
        template = thing("ResourceClaimTemplate", "two", version="resource.k8s.io/v1",
                         spec={"spec": claim("c", "two", count=2)["spec"]})
        cluster.admin.create(template, cluster.namespace("c")).require()
        for name in "first", "second":
            is_placed("c", name, sleeping("app", 0),
                      resourceClaims=[{"name": "gpus", "resourceClaimTemplateName": "two"}])

        def summary(answer):
            return ([(row["group"], row["gpus"], row["waiting"], row["pods"], row["models"])
                     for row in answer["rows"]],
                    {each["model"]: (each["held"], each["free"]) for each in answer["free"]})

        expected = ([("a", 3, 0, 1, {"T4": 3}), ("c", 2, 2, 1, {"H100": 2}),
                     ("b", 1, 2, 1, {"T4": 1})], {"H100": (2, 1), "T4": (GPUS, 0)})
        eventually(lambda: summary(usage(*live)), expected)
        described = cluster.kubectl("describe", "node").stdout
        assert re.search(rf"\n  {GPU} +{GPUS} +{GPUS}\n", described)
        dump = cluster.kubectl("get", "pods,nodes,resourcequotas,resourceclaims,resourceslices",
                               "-A", "-o", "yaml").stdout
        assert summary(usage("-", input=dump)) == expected
