/* A view of a pod, or of a workload's template, whose shape has been checked. */
#ifndef GPUGATE_K8S_POD_H
#define GPUGATE_K8S_POD_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"
#include "base/list.h"
#include "codec/json.h"
#include "k8s/kind.h"

#define DEFAULT_ACCOUNT "default"
#define MIRROR_ANNOTATION "kubernetes.io/config.mirror"

enum container_role { CONTAINER_INIT, CONTAINER_REGULAR, CONTAINER_EPHEMERAL };

struct container {
    json_t *json;
    const char *name;
    const char *image;
    enum container_role role;
    const char *list_key; /* "initContainers" */
    size_t index;         /* in that list */
    size_t number;        /* among all the pod's containers */
};

struct pod {
    const struct kind *kind;
    json_t *json; /* holds `metadata` and `spec` */
    json_t *spec;
    const char *prefix;     /* of its fields' paths: "" or "spec.template." */
    const char *pointer;    /* to `json`, from the top of the object: "" or "/spec/template" */
    bool is_part;           /* others will add to it, so what it lacks is no fault */
    struct list containers; /* init, regular and ephemeral, in that order */
};

/* The one walk over containers. Declares `const struct container *container`. */
#define POD_EACH_CONTAINER(container_name, pod) \
    LIST_EACH (const struct container, container_name, &(pod)->containers)

/* NULL if the object holds no pod, or a field that gpugate reads has the wrong type. */
struct pod *pod_read(const struct kind *kind, json_t *object, struct error *error);

/* The name of any object, or else its generateName, or else "". */
const char *object_name(const json_t *object);

const char *pod_account(const struct pod *pod);
json_t *pod_labels(const struct pod *pod);
json_t *pod_annotations(const struct pod *pod);
json_t *pod_node_selector(const struct pod *pod);
bool pod_is_mirror(const struct pod *pod);
bool pod_is_windows(const struct pod *pod);

/* The pod's containers by name. */
struct map pod_containers_by_name(const struct pod *pod);

/* The full path of a field of the container, or of the pod if `container` is NULL. */
const char *pod_field(const struct pod *pod, const struct container *container, const char *field);

/* `init container "fetch"`, or "the pod" for NULL. */
const char *container_describe(const struct container *container);

/* The securityContext of the container, or of the pod if `container` is NULL. */
json_t *pod_security_context(const struct pod *pod, const struct container *container);

/* The entry of `env` that counts, which is the last; or NULL. */
const json_t *container_variable(const struct container *container, const char *name);

/* "limits" and "requests"; ends with NULL. */
extern const char *const resource_sections[];

bool container_names_resource(const struct container *container, const char *name);

/* The name of each resource in the container's limits or requests, once. */
struct list container_resource_names(const struct container *container);

/* How much of a resource the container gets: its limit, or else its request. */
int64_t container_amount(const struct container *container, const char *name);

#endif
