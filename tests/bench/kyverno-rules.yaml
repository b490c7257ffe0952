# Pod Security's Baseline level for Kyverno, with a rule for each of gpugate's, so that a failure
# names its cause and one can be excepted.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: baseline
  annotations: {pod-policies.kyverno.io/autogen-controllers: none}
spec:
  validationFailureAction: Enforce
  rules:
    - name: privileged
      match: &pods {any: [{resources: {kinds: [Pod]}}]}
      validate:
        pattern:
          spec:
            containers: &unprivileged [{=(securityContext): {=(privileged): false}}]
            =(initContainers): *unprivileged
            =(ephemeralContainers): *unprivileged
    - name: hostNamespaces
      match: *pods
      validate:
        pattern:
          spec: {=(hostNetwork): false, =(hostPID): false, =(hostIPC): false}
    - name: hostPath
      match: *pods
      validate:
        pattern:
          spec: {=(volumes): [{X(hostPath): "null"}]}
    - name: hostPorts
      match: *pods
      validate:
        pattern:
          spec:
            containers: &portless [{=(ports): [{=(hostPort): 0}]}]
            =(initContainers): *portless
    - name: capabilities
      match: *pods
      validate:
        deny:
          conditions:
            any:
              - key: "{{ request.object.spec.[containers, initContainers, ephemeralContainers][].securityContext.capabilities.add[] }}"
                operator: AnyNotIn
                value: [AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, MKNOD,
                        NET_BIND_SERVICE, SETFCAP, SETGID, SETPCAP, SETUID, SYS_CHROOT]
    - name: hostProbes
      match: *pods
      validate:
        pattern:
          spec:
            containers: &probes
              - =(livenessProbe): &local {=(httpGet): {=(host): ""}, =(tcpSocket): {=(host): ""}}
                =(readinessProbe): *local
                =(startupProbe): *local
                =(lifecycle): {=(postStart): *local, =(preStop): *local}
            =(initContainers): *probes
    - name: appArmor
      match: *pods
      validate:
        pattern:
          metadata:
            =(annotations):
              =(container.apparmor.security.beta.kubernetes.io/*): runtime/default | localhost/*
          spec:
            =(securityContext): &armored {=(appArmorProfile): {type: RuntimeDefault | Localhost}}
            containers: &all-armored [{=(securityContext): *armored}]
            =(initContainers): *all-armored
            =(ephemeralContainers): *all-armored
    - name: seLinux
      match: *pods
      validate:
        pattern:
          spec:
            =(securityContext): &labelled
              =(seLinuxOptions):
                =(type): container_t | container_init_t | container_kvm_t | container_engine_t
                X(user): "null"
                X(role): "null"
            containers: &all-labelled [{=(securityContext): *labelled}]
            =(initContainers): *all-labelled
            =(ephemeralContainers): *all-labelled
    - name: procMount
      match: *pods
      validate:
        pattern:
          spec:
            containers: &masked [{=(securityContext): {=(procMount): Default}}]
            =(initContainers): *masked
            =(ephemeralContainers): *masked
    - name: seccomp
      match: *pods
      validate:
        pattern:
          spec:
            =(securityContext): &confined {=(seccompProfile): {type: RuntimeDefault | Localhost}}
            containers: &all-confined [{=(securityContext): *confined}]
            =(initContainers): *all-confined
            =(ephemeralContainers): *all-confined
    - name: sysctls
      match: *pods
      validate:
        pattern:
          spec:
            =(securityContext):
              =(sysctls):
                - name: >-
                    kernel.shm_rmid_forced | net.ipv4.ip_local_port_range |
                    net.ipv4.ip_local_reserved_ports | net.ipv4.ip_unprivileged_port_start |
                    net.ipv4.ping_group_range | net.ipv4.tcp_fin_timeout |
                    net.ipv4.tcp_keepalive_intvl | net.ipv4.tcp_keepalive_probes |
                    net.ipv4.tcp_keepalive_time | net.ipv4.tcp_rmem | net.ipv4.tcp_syncookies |
                    net.ipv4.tcp_wmem
    - name: hostProcess
      match: *pods
      validate:
        pattern:
          spec:
            =(securityContext): &contained {=(windowsOptions): {=(hostProcess): false}}
            containers: &all-contained [{=(securityContext): *contained}]
            =(initContainers): *all-contained
            =(ephemeralContainers): *all-contained
