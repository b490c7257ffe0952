"""For each Baseline rule, pods that break it and no other."""

from support.pods import container, context_pod, host_path_pod, pod

BREAKING = {
    "hostNamespaces": [pod(hostNetwork=True), pod(hostPID=True), pod(hostIPC=True)],
    "hostPath": [host_path_pod("/"), pod(volumes=[{"name": "v", "hostPath": {"path": "/a"}}])],
    "hostPorts": [pod(container(ports=[{"containerPort": 80, "hostPort": 8080}]))],
    "capabilities": [context_pod(capabilities={"add": [name]})
                     for name in ("SYS_ADMIN", "NET_RAW", "ALL", "CAP_CHOWN", "chown")],
    "hostProbes": [
        pod(container(livenessProbe={"httpGet": {"host": "db.example", "port": 80}})),
        pod(container(startupProbe={"tcpSocket": {"host": "db.example", "port": 80}})),
        pod(container(lifecycle={"preStop": {"httpGet": {"host": "db.example", "port": 80}}}))],
    "appArmor": [
        context_pod(appArmorProfile={"type": "Unconfined"}),
        pod(securityContext={"appArmorProfile": {"type": "Unconfined"}}),
        pod(annotations={"container.apparmor.security.beta.kubernetes.io/app": "unconfined"})],
    "seLinux": [context_pod(seLinuxOptions={"type": "spc_t"}),
                context_pod(seLinuxOptions={"user": "root"}),
                pod(securityContext={"seLinuxOptions": {"role": "sysadm_r"}})],
    "procMount": [context_pod(procMount="Unmasked")],
    "seccomp": [context_pod(seccompProfile={"type": "Unconfined"}),
                pod(securityContext={"seccompProfile": {"type": "Unconfined"}})],
    "sysctls": [pod(securityContext={"sysctls": [{"name": "kernel.msgmax", "value": "1"}]})],
    "hostProcess": [context_pod(windowsOptions={"hostProcess": True}),
                    pod(securityContext={"windowsOptions": {"hostProcess": True}})],
}
