# What the default preset does to a pod outside its trusted namespaces, for OPA.
package system

exempt := {"kube-system", "kube-node-lease", "gpu-operator", "nvidia-gpu-operator"}

variable := {"name": "NVIDIA_DRIVER_CAPABILITIES", "value": "compute,utility"}

toleration := {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}

pod := input.request.object

is_gpu("nvidia.com/gpu")

is_gpu("nvidia.com/gpu.shared")

is_gpu(name) if startswith(name, "nvidia.com/mig-")

gpu_containers contains [list, index] if {
	not input.request.namespace in exempt
	some list in ["initContainers", "containers"]
	some index, container in pod.spec[list]
	some name, amount in container.resources.limits
	is_gpu(name)
	units.parse(amount) > 0
}

sets_variable(container) if container.env[_].name == variable.name

tolerated if {
	some own in pod.spec.tolerations
	own.operator == "Exists"
	object.get(own, "key", "") in {"", toleration.key}
	object.get(own, "effect", "") in {"", toleration.effect}
}

add_item(parent, key, path, position, value) := {"op": "add", "path": concat("/", [path, position]), "value": value} if {
	parent[key]
} else := {"op": "add", "path": path, "value": [value]}

changes contains add_item(container, "env", sprintf("/spec/%s/%d/env", [list, index]), "0", variable) if {
	some [list, index] in gpu_containers
	container := pod.spec[list][index]
	not sets_variable(container)
}

changes contains add_item(pod.spec, "tolerations", "/spec/tolerations", "-", toleration) if {
	count(gpu_containers) > 0
	not tolerated
}

annotation := {"op": "add", "path": "/metadata/annotations/gpugate.io~1profiles", "value": "gpu"} if {
	pod.metadata.annotations
} else := {"op": "add", "path": "/metadata/annotations", "value": {"gpugate.io/profiles": "gpu"}}

response := {
	"uid": input.request.uid,
	"allowed": true,
	"patchType": "JSONPatch",
	"patch": base64.encode(json.marshal(changes | {annotation})),
} if {
	count(changes) > 0
} else := {"uid": input.request.uid, "allowed": true}

main := {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
