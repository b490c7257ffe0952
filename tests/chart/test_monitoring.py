"""The dashboard's and the alerts' queries, run by a real Prometheus that scrapes a real gpugate."""

import copy
import datetime
import json
import re
import ssl
import urllib.error
import urllib.parse
import urllib.request

import pytest
import yaml

from support import ROOT, tools
from support.helm import of_kind, one, render
from support.pods import PRIVILEGED, container, pod, pod_path
from support.policies import grant
from support.process import Daemon, eventually, free_port, run

JOB = "site-gpugate"
WRITER_JOB = f"{JOB}-control"
# Under this policy a GPU pod has one profile applied and one, which no grant covers, skipped.
SOON = str(datetime.date.today() + datetime.timedelta(10))
POLICY = {"profiles": [{"name": "ungranted", "match": {"namespaces": ["team"]},
                        "add": {"privileged": True}}],
          "grants": [grant("soon", "privileged", account="default", namespace="granted",
                           expires=SOON)],
          "tenants": [{"name": "share", "namespaces": ["team"], "gpuQuota": {"nvidia.com/gpu": 4}},
                      {"name": "deadline", "namespaces": ["granted"], "maxGPUsPerPod": 8,
                       "expires": SOON}]}


@pytest.fixture(scope="module")
def objects():
    on = {"enabled": True}
    return render({"metrics": {"serviceMonitor": on, "prometheusRule": on, "dashboard": on},
                   "control": {"reports": True}}, name="site")


@pytest.fixture(scope="module")
def rules(objects):
    return one(objects, "PrometheusRule")["spec"]


def alerts(rules):
    return [rule for group in rules["groups"] for rule in group["rules"]]


def fetch(request, tls=None):
    """A response's body whatever its status, or nothing if nobody listens."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                         urllib.request.HTTPSHandler(context=tls))
    try:
        return opener.open(request, timeout=30).read()
    except urllib.error.HTTPError as error:
        return error.read()
    except urllib.error.URLError:
        return b""


class Monitored:
    """The server, the writer, and a Prometheus whose alerts fire without waiting."""

    def __init__(self, folder, cluster):
        self.folder = folder
        self.port, self.metrics_port, self.writer_port, self.prometheus_port = (
            free_port() for _ in range(4))
        self._shared = ["--policy", "default", "--policy", "site.yaml",
                        "--kubeconfig", cluster.kubeconfig]

    def serve(self, gpugate):
        run(gpugate, "certs", "--dns", "localhost", "--out", self.folder)
        (self.folder / "site.yaml").write_text(json.dumps(POLICY))
        self.server = Daemon(
            [gpugate, "serve", *self._shared, "--watch-namespaces",
             "--tls-cert", "tls.crt", "--tls-key", "tls.key", "--listen", f"127.0.0.1:{self.port}",
             "--metrics-listen", f"127.0.0.1:{self.metrics_port}"],
            self.folder / "gpugate.log", cwd=self.folder)
        return self.server

    def report(self, gpugate):
        self.writer = Daemon(
            [gpugate, "control", *self._shared, "--reports", "--quotas", "--interval", "1",
             "--metrics-listen", f"127.0.0.1:{self.writer_port}"],
            self.folder / "control.log", cwd=self.folder)
        return self.writer

    def watch(self, rules):
        rules = copy.deepcopy(rules)
        for rule in alerts(rules):
            del rule["for"]
        (self.folder / "rules.yaml").write_text(json.dumps(rules))
        (self.folder / "prometheus.yaml").write_text(json.dumps({
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [
                {"job_name": job, "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
                for job, port in ((JOB, self.metrics_port), (WRITER_JOB, self.writer_port))]}))
        return Daemon([tools.require("prometheus"), "--config.file=prometheus.yaml",
                       "--storage.tsdb.path=data",
                       f"--web.listen-address=127.0.0.1:{self.prometheus_port}"],
                      self.folder / "prometheus.log", cwd=self.folder)

    def query(self, expression):
        body = fetch(f"http://127.0.0.1:{self.prometheus_port}/api/v1/query?"
                     + urllib.parse.urlencode({"query": expression}))
        if not body.startswith(b"{"):
            return []  # still starting
        answer = json.loads(body)
        assert answer["status"] == "success", (expression, answer)
        return [series for series in answer["data"]["result"] if series["value"][1] != "NaN"]

    def firing(self):
        # A sanitized binary on a busy machine may or may not be slow.
        return {series["metric"]["alertname"] for series in self.query("ALERTS")} - {"GpugateSlow"}

    def post(self, route, body):
        fetch(urllib.request.Request(f"https://localhost:{self.port}/{route}", body.encode(),
                                     {"Content-Type": "application/json"}),
              ssl.create_default_context(cafile=self.folder / "ca.crt"))

    def review_pods(self):
        review = json.loads((ROOT / "scripts" / "example-review.json").read_text())
        review["request"]["namespace"] = "team"
        self.post("mutate", json.dumps(review))
        review["request"]["object"]["spec"]["containers"][0].update(securityContext=PRIVILEGED)
        self.post("validate", json.dumps(review))


@pytest.fixture
def monitored(gpugate, cluster, rules, tmp_path):
    cluster.kubectl("delete", "pods", "--all", "--all-namespaces", "--force")
    stack = Monitored(tmp_path, cluster)
    with stack.serve(gpugate), stack.report(gpugate), stack.watch(rules) as prometheus:
        prometheus.wait_for(lambda: len(stack.query("up == 1")) == 2, "the first scrapes")
        yield stack


def store_privileged_pod(cluster, namespace):
    """It is bound as a scheduler would do it: a GPU pod that names its node breaks a rule."""
    cluster.tenant.create(pod(container(gpus=1, securityContext=PRIVILEGED)),
                          cluster.namespace(namespace)).require()
    cluster.admin.post(f"{pod_path(namespace, 'pod')}/binding", {
        "apiVersion": "v1", "kind": "Binding", "metadata": {"name": "pod"},
        "target": {"name": "any"}}).require()


@pytest.mark.parametrize("job", [JOB, WRITER_JOB])
def test_the_service_monitor_finds_the_metrics_port_under_the_alerts_job(objects, job):
    service = one(objects, "Service", job)
    monitor = one(objects, "ServiceMonitor")["spec"]
    assert [found["metadata"]["name"] for found in of_kind(objects, "Deployment")
            if service["spec"]["selector"].items()
            <= found["spec"]["template"]["metadata"]["labels"].items()] == [job]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] in {port["name"] for port in service["spec"]["ports"]}
    # Else Prometheus replaces the `namespace` of a violation with that of gpugate's pod.
    assert monitor["endpoints"][0]["honorLabels"] is True


def test_without_the_writer_there_is_no_alert_for_it():
    objects = render({"metrics": {"prometheusRule": {"enabled": True}}})
    assert [group["name"] for group in one(objects, "PrometheusRule")["spec"]["groups"]] == [
        "gpugate"]


def test_every_panel_and_every_alert_finds_its_series(monitored, cluster, objects, rules):
    for namespace in "team", "granted":
        store_privileged_pod(cluster, namespace)
    dashboard = json.loads(one(objects, "ConfigMap", f"{JOB}-dashboard")["data"]["gpugate.json"])
    queries = [target["expr"].replace("$job", JOB).replace("$__rate_interval", "1m")
               for panel in dashboard["panels"] for target in panel["targets"]]
    for rule in alerts(rules):
        queries += re.findall(r"\w+\{.*?\}", rule["expr"])

    def empty():
        monitored.review_pods()
        return [query for query in queries if not monitored.query(query)]

    eventually(empty, [])


def test_alerts_fire_as_things_go_wrong(monitored, cluster):
    expected = set()
    eventually(monitored.firing, expected)
    for namespace, alert in (("granted", "GpugateGrantExpiring"),
                             ("team", "GpugateRunningPodsCannotRestart")):
        store_privileged_pod(cluster, namespace)
        expected.add(alert)
        eventually(monitored.firing, expected)

    monitored.writer.stop()
    expected = {"GpugateControlDown"}
    eventually(monitored.firing, expected)

    (monitored.folder / "site.yaml").write_text("rulez: {}\n")
    expected.add("GpugateReloadFailing")
    eventually(monitored.firing, expected)

    monitored.post("validate", "not a review")
    expected.add("GpugateInvalidReviews")
    eventually(monitored.firing, expected)

    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "13",
        "-subj", "/CN=localhost", "-keyout", "tls.key", "-out", "tls.crt", cwd=monitored.folder)
    expected.add("GpugateCertificateExpiring")
    eventually(monitored.firing, expected)

    monitored.server.stop()
    eventually(lambda: "GpugateDown" in monitored.firing(), True)


# An alert, whether it fires, and series, each with its values.
MADE_UP = [
    ("GpugateOverloaded", True, {'gpugate_reviews_total{decision="overloaded",': "1+60x30"}),
    ("GpugateLogLinesDropped", True, {"gpugate_log_lines_dropped_total{": "1+60x30"}),
    ("GpugateNamespacesStale", True, {"gpugate_namespace_cache_age_seconds{": "1+60x30"}),
    ("GpugateControlFailing", True, {'gpugate_control_failing{task="accounts",': "1x30"}),
    ("GpugatePolicyDiffers", True, {f'gpugate_policy_info{{digest="{each}",': "1x30"
                                    for each in "ab"}),
    ("GpugateSlow", True, {f'gpugate_review_duration_seconds_bucket{{le="{each}",': "1+60x30"
                           for each in ("1", "+Inf")}),
    *(("GpugateQuotaNotInForce", state != "ours",
       {f'gpugate_control_quotas{{state="{state}",': "1x30"}) for state in ("ours", "missing")),
    *(("GpugateRunningPodsBreakRules", not blocked,
       {'gpugate_audit_refused_pods{namespace="a",': "28x30",
        'gpugate_audit_blocked_pods{namespace="a",': f"{blocked}x30"}) for blocked in (0, 4)),
    ("GpugateGrantExpiring", True, {'gpugate_audit_expiring_tenant_pods{tenant="a",': "1x30"}),
]


def test_the_other_alerts_fire_on_made_up_series(rules, tmp_path):
    def job(series):
        return WRITER_JOB if series.startswith(("gpugate_control", "gpugate_audit")) else JOB

    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [{
        "interval": "1m",
        "input_series": [{"series": f'{start}job="{job(start)}"}}', "values": values}
                         for start, values in series.items()],
        "promql_expr_test": [{
            "expr": f'count(ALERTS{{alertname="{alert}", alertstate="firing"}})',
            "eval_time": "20m", "exp_samples": fires * [{"labels": "{}", "value": 1}]}]}
        for alert, fires, series in MADE_UP]}))
    done = run(tools.require("promtool"), "test", "rules", "test.yaml", cwd=tmp_path)
    assert "SUCCESS" in done.stdout
