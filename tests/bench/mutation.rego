# What the default preset does to a new pod outside its trusted namespaces, for OPA. It does less
# than gpugate: the record's digests are constants, and an earlier record is not taken off.
package system

exempt := {"kube-system", "kube-node-lease", "gpu-operator", "nvidia-gpu-operator"}

capabilities := {"name": "NVIDIA_DRIVER_CAPABILITIES", "value": "compute,utility,video,graphics"}

hidden := {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}

toleration := {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}

pod := input.request.object

is_gpu("nvidia.com/gpu")

is_gpu("nvidia.com/gpu.shared")

is_gpu(name) if startswith(name, "nvidia.com/mig-")

has_gpu(container) if {
	some name, amount in container.resources.limits
	is_gpu(name)
	units.parse(amount) > 0
}

containers := [{
	"path": sprintf("/spec/%s/%d/env", [list, index]),
	"named": concat("/", ["/spec", list, container.name, "env"]),
	"env": object.get(container, "env", []),
	"gpu": count([1 | has_gpu(container)]) > 0,
} |
	not input.request.namespace in exempt
	some list in ["initContainers", "containers"]
	some index, container in pod.spec[list]
]

is_gpu_pod if containers[_].gpu

sets(container, variable) if container.env[_].name == variable.name

tolerated if {
	some own in pod.spec.tolerations
	own.operator == "Exists"
	object.get(own, "key", "") in {"", toleration.key}
	object.get(own, "effect", "") in {"", toleration.effect}
}

add_item(items, path, position, value) := {"op": "add", "path": concat("/", [path, position]), "value": value} if {
	count(items) > 0
} else := {"op": "add", "path": path, "value": [value]}

given := [[add_item(each.env, each.path, "0", capabilities), concat(" ", [each.named, "NVIDIA_DRIVER_CAPABILITIES#e6ccad39"])] |
	some each in containers
	each.gpu
	not sets(each, capabilities)
]

tolerations := [[add_item(object.get(pod.spec, "tolerations", []), "/spec/tolerations", "-", toleration), "/spec/tolerations nvidia.com/gpu#9213b379"] |
	is_gpu_pod
	not tolerated
]

hiding := [[add_item(each.env, each.path, "-", hidden), concat(" ", [each.named, "NVIDIA_VISIBLE_DEVICES#a3e4d9c9"])] |
	some each in containers
	not each.gpu
	not sets(each, hidden)
]

# Each is a step of the patch, and its line in the record.
additions := array.concat(array.concat(given, tolerations), hiding)

annotations := object.union_n([
	object.get(pod.metadata, "annotations", {}),
	{"gpugate.io/added": concat("\n", [each[1] | some each in additions])},
	{"gpugate.io/profiles": "gpu" | is_gpu_pod},
])

response := {
	"uid": input.request.uid,
	"allowed": true,
	"patchType": "JSONPatch",
	"patch": base64.encode(json.marshal(array.concat(
		[each[0] | some each in additions],
		[{"op": "add", "path": "/metadata/annotations", "value": annotations}],
	))),
} if {
	count(additions) > 0
} else := {"uid": input.request.uid, "allowed": true}

main := {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
