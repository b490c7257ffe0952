"""Random valid pods that come near the Baseline or Restricted rules, from either side."""

import random

from support.pods import container, pod

PROFILES = [{"type": "RuntimeDefault"}, {"type": "Localhost", "localhostProfile": "local"},
            {"type": "Unconfined"}]

CONFINED = {"allowPrivilegeEscalation": False, "runAsNonRoot": True,
            "capabilities": {"drop": ["ALL"]}, "seccompProfile": PROFILES[0]}

CAPABILITIES = (
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID "
    "SETPCAP SETUID SYS_CHROOT "
    "NET_RAW NET_ADMIN SYS_ADMIN IPC_LOCK SYS_PTRACE ALL CAP_CHOWN chown CHOWN\0").split() + [""]

SYSCTLS = ["kernel.shm_rmid_forced", "kernel.shmmax", "kernel.msgmax", "net.core.somaxconn",
           "net/ipv4/tcp_syncookies", *(f"net.ipv4.{name}" for name in (
               "ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start "
               "ping_group_range tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes "
               "tcp_keepalive_time tcp_rmem tcp_syncookies tcp_wmem "
               "ip_forward tcp_mem tcp_rmem_max").split())]

SELINUX = [*({"type": name} for name in (
    "", "container_t", "container_init_t", "container_kvm_t", "container_engine_t", "spc_t",
    "Container_t", "container_t2")),
    {}, {"level": "s0:c1,c2"}, {"user": "system_u"}, {"role": "system_r"},
    {"user": "container_t"}, {"user": "", "role": ""}]

VOLUMES = [
    {}, {"emptyDir": {}}, {"configMap": {"name": "a"}}, {"secret": {"secretName": "a"}},
    {"csi": {"driver": "csi.example"}}, {"downwardAPI": {}}, {"projected": {"sources": []}},
    {"persistentVolumeClaim": {"claimName": "a"}},
    {"ephemeral": {"volumeClaimTemplate": {"spec": {
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}}},
    {"hostPath": {"path": "/"}}, {"nfs": {"server": "nfs.example", "path": "/"}},
    {"cephfs": {"monitors": ["ceph.example"]}}, {"flexVolume": {"driver": "example/flex"}},
    {"gitRepo": {"repository": "git.example/a"}}, {"fc": {"wwids": ["a"]}}]

APP_ARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/"


class Generator:
    """A method named after a rule sets a field that the rule reads, to a good or a bad value."""

    RULES = ("privileged", "hostNamespaces", "hostPath", "hostPorts", "capabilities", "hostProbes",
             "appArmor", "seLinux", "procMount", "seccomp", "sysctls", "hostProcess")

    # Those that an ephemeral container can break, whatever its pod.
    EPHEMERAL_RULES = ("privileged", "capabilities", "appArmor", "seLinux", "procMount", "seccomp")

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._pick = self._random.choice

    def make_pod(self):
        """A pod, and the rules whose fields it sets."""
        self._containers = [container(f"c{number}") for number in range(self._pick([1, 2, 3]))]
        count = self._random.randint(1, len(self._containers))
        self._pod = pod(*self._containers[:count], annotations={}, initContainers=[
            *self._containers[count:]])
        self._spec = self._pod["spec"]
        for sidecar in self._spec["initContainers"]:
            sidecar["restartPolicy"] = "Always"
        return self._pod, self._touch(self.RULES)

    def make_ephemeral(self):
        """An ephemeral container, and the rules whose fields it sets."""
        self._containers = [container("debug")]
        self._pod, self._spec = None, {}
        return self._containers[0], self._touch(self.EPHEMERAL_RULES)

    def _touch(self, rules):
        self._conform()
        chosen = self._random.sample(rules, self._pick([1, 1, 2, 3, 4]))
        for rule in chosen:
            getattr(self, f"_{rule}")()
        return set(chosen)

    def _conform(self):
        """Makes the pod pass the level. A plain one passes Baseline."""

    def _context(self, pod_too=False):
        owners = self._containers + ([self._spec] if pod_too and self._pod else [])
        return self._pick(owners).setdefault("securityContext", {})

    def _privileged(self):
        context = self._context()
        context["privileged"] = self._pick([True, False, None])
        if context["privileged"]:
            context.pop("allowPrivilegeEscalation", None)

    def _hostNamespaces(self):
        self._spec[self._pick(["hostNetwork", "hostPID", "hostIPC"])] = self._pick([True, False])

    def _hostPath(self):
        self._spec["volumes"] = [{"name": "data", **self._pick([
            {"hostPath": {"path": self._pick(["/", "/data", "relative"])}},
            {"hostPath": {"path": "/dev/null", "type": "CharDevice"}},
            {"emptyDir": {}}, {"nfs": {"server": "nfs.example", "path": "/"}}])}]
        if self._pick([True, False]):
            self._pick(self._containers)["volumeMounts"] = [
                {"name": "data", "mountPath": "/data", "readOnly": self._pick([True, False])}]

    def _hostPorts(self):
        self._pick(self._containers)["ports"] = [
            {"containerPort": 80, **self._pick([{}, {"hostPort": 0}, {"hostPort": 80}])}]

    def _capabilities(self):
        self._context().setdefault("capabilities", {})[
            self._pick(["add", "add", "add", "drop"])] = self._random.sample(
                CAPABILITIES, self._pick([0, 1, 1, 2]))

    def _hostProbes(self):
        action = {self._pick(["httpGet", "tcpSocket"]): {
            "port": 80, **self._pick([{}, {"host": ""}, {"host": "127.0.0.1"}, {"host": "db"}])}}
        key = self._pick(["livenessProbe", "readinessProbe", "startupProbe", "postStart",
                          "preStop"])
        self._pick(self._containers).update(
            {key: action} if key.endswith("Probe") else {"lifecycle": {key: action}})

    def _appArmor(self):
        if self._pod and self._pick([True, False]):
            key = APP_ARMOR_ANNOTATION + self._pick(self._containers)["name"]
            self._pod["metadata"]["annotations"][key] = self._pick(
                ["", "runtime/default", "localhost/local", "unconfined", "unconfined"])
            return
        for _ in range(2):
            self._context(pod_too=True)["appArmorProfile"] = self._pick(PROFILES)

    def _seLinux(self):
        self._context(pod_too=True)["seLinuxOptions"] = self._pick(SELINUX)

    def _procMount(self):
        self._spec["hostUsers"] = False
        self._context()["procMount"] = self._pick(["Default", "Unmasked"])

    def _seccomp(self):
        for _ in range(2):
            self._context(pod_too=True)["seccompProfile"] = self._pick(PROFILES)

    def _sysctls(self):
        self._spec.setdefault("securityContext", {})["sysctls"] = [
            {"name": name, "value": "1"}
            for name in self._random.sample(SYSCTLS, self._pick([1, 2]))]

    def _hostProcess(self):
        """The API server wants it for every container or none, and on the host's network."""
        wanted = self._pick([True, False])
        for owner in self._pick([[self._spec], self._containers]):
            owner.setdefault("securityContext", {})["windowsOptions"] = {"hostProcess": wanted}
        if wanted:
            self._spec["hostNetwork"] = True


class RestrictedGenerator(Generator):
    """Starts from a pod that passes Restricted, by its own context or its containers'."""

    OWN_RULES = ("volumeTypes", "privilegeEscalation", "runAsNonRoot", "seccompRequired",
                 "dropCapabilities")
    RULES = Generator.RULES + OWN_RULES * 2 + ("windows",)
    EPHEMERAL_RULES = Generator.EPHEMERAL_RULES + OWN_RULES[1:]

    def _conform(self):
        for each in self._containers:
            each["securityContext"] = {"allowPrivilegeEscalation": False,
                                       "capabilities": {"drop": ["ALL"]}}
        for key, value in ("runAsNonRoot", True), ("seccompProfile", PROFILES[0]):
            for owner in self._pick([self._containers, [self._spec] if self._pod else
                                     self._containers]):
                owner.setdefault("securityContext", {})[key] = value

    def _volumeTypes(self):
        self._spec.setdefault("volumes", []).extend(
            {"name": f"v{self._random.randrange(10 ** 6)}", **source}
            for source in self._random.sample(VOLUMES, self._pick([1, 2])))

    def _privilegeEscalation(self):
        self._context()["allowPrivilegeEscalation"] = self._pick([True, False, False, None])

    def _runAsNonRoot(self):
        for _ in range(self._pick([1, 2])):
            key, values = self._pick([("runAsNonRoot", [True, False, None]),
                                      ("runAsUser", [0, 1000]), ("runAsGroup", [0])])
            self._context(pod_too=True)[key] = self._pick(values)

    def _seccompRequired(self):
        for _ in range(2):
            self._context(pod_too=True)["seccompProfile"] = self._pick([*PROFILES, None, None])

    def _dropCapabilities(self):
        self._context()["capabilities"] = {
            "drop": self._pick([["ALL"]] * 5 + [["KILL", "ALL"], ["all"], ["NET_RAW"], []]),
            "add": self._pick([[], ["NET_BIND_SERVICE"]] * 3 + [
                ["CAP_NET_BIND_SERVICE"], ["CHOWN"], ["NET_BIND_SERVICE", "IPC_LOCK"]])}

    def _windows(self):
        """The API server forbids such a pod the fields that only Linux has."""
        self._spec["os"] = {"name": "windows"}
        for owner in self._spec, *self._containers:
            owner["securityContext"] = {
                "runAsNonRoot": owner.get("securityContext", {}).get("runAsNonRoot")}
