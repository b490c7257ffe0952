/* A view of a pod, or of a workload's template, whose shape has been checked. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"
#include "base/list.h"
#include "codec/json.h"
#include "k8s/kind.h"

#define DEFAULT_ACCOUNT "default"
#define CLASS_PREFIX "deviceclass.resource.kubernetes.io/" /* a device class as a resource */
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
    const char *path;     /* where its author wrote it, if that is not in the list; or NULL */
};

struct pod {
    const struct kind *kind;
    json_t *json; /* holds `metadata` and `spec` */
    json_t *spec;

    /* For a template: where it lies in its workload, as "spec.template" and "/spec/template". For a
     * pod, both are "". */
    const char *path;
    const char *pointer;
    const char *metadata_prefix; /* of its fields' paths: "metadata." */
    const char *spec_prefix;
    const char *given_account; /* what its operator sets if the spec names none; or NULL */

    bool is_part;           /* others will add to it, so what it lacks is no fault */
    bool is_copy;           /* changing it does not change the workload */
    struct list containers; /* init, regular and ephemeral, in that order */
};

/* The one walk over containers. Declares `const struct container *container`. */
#define POD_EACH_CONTAINER(container_name, pod) \
    LIST_EACH (const struct container, container_name, &(pod)->containers)

/* Of a pod or a template, which belongs to an object of `kind`. NULL if it has no container, or a
 * field that gpugate reads has the wrong type. */
struct pod *pod_read(const struct kind *kind, json_t *json, struct error *error);

/* The same, for one whose types are known to be right. */
struct pod *pod_view(const struct kind *kind, json_t *json);

/* One that can be changed without changing `pod`. */
struct pod *pod_copy(const struct pod *pod);

/* A view that leaves out the containers that were added to debug it. */
struct pod *pod_without_ephemeral(const struct pod *pod);

/* The name of any object, or else its generateName, or else "". */
const char *object_name(const json_t *object);

/* "" if it names none. */
const char *object_namespace(const json_t *object);

/* The account that a spec names, or "". */
const char *spec_account(const json_t *spec);

const char *pod_account(const struct pod *pod);
json_t *pod_labels(const struct pod *pod);
json_t *pod_annotations(const struct pod *pod);
json_t *pod_node_selector(const struct pod *pod);
bool pod_is_mirror(const struct pod *pod);
bool pod_is_windows(const struct pod *pod);

/* Whether these annotations can grow by `size` bytes within the API server's limit. */
bool annotations_have_room(const json_t *annotations, size_t size);

enum author { BY_UNKNOWN, BY_AUTHOR, BY_ADMISSION };

/* Who set a field, by the pod's managedFields, which name what the client sent. `keys` lead to it
 * and end with NULL. A client can alter them, so this must never decide what is allowed. */
enum author pod_author(const struct pod *pod, const char *const *keys);

/* The pod's containers by name. */
struct map pod_containers_by_name(const struct pod *pod);

/* The full path of a field of the container, or of the pod if `container` is NULL. A
 * field of the pod starts with "spec." or "metadata.". */
const char *pod_field(const struct pod *pod, const struct container *container, const char *field);

/* `init container "fetch"`, or "the pod" for NULL. */
const char *container_describe(const struct container *container);

/* The securityContext of the container, or of the pod if `container` is NULL. */
json_t *pod_security_context(const struct pod *pod, const struct container *container);

/* The entry of `env` that counts, which is the last; or NULL. */
const json_t *container_variable(const struct container *container, const char *name);

bool container_is_privileged(const struct container *container);
bool container_has_claim(const struct container *container);

/* False for an init container that is no sidecar: it ends before the next one starts. */
bool container_keeps_running(const struct container *container);

/* "limits" and "requests"; ends with NULL. */
extern const char *const resource_sections[];

bool container_names_resource(const struct container *container, const char *name);

/* The name of each resource in the container's limits or requests, once. */
struct list container_resource_names(const struct container *container);

/* How much of a resource the container gets: its limit, or else its request; for a device class,
 * the other way round. The amount is rounded up. */
const json_t *container_quantity(const struct container *container, const char *name);
int64_t container_amount(const struct container *container, const char *name);

/* What the scheduler sets aside for the pod, in thousandths: the most that its containers request
 * at one time, or the pod's own request, and its overhead. */
int64_t pod_request_milli(const struct pod *pod, const char *name);
