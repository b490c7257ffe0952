#include "scramble.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"

/* Values that mean something under a key. They are few, so that pods and policies meet. */
static const struct {
    const char *keys;
    const char *words;
} vocabulary[] = {
    {"namespace namespaces", "nvidia team training kube-system * @trusted @labelled"},
    {"operation", "CREATE UPDATE DELETE CONNECT"},
    {"subResource", "ephemeralcontainers status resize"},
    {"kind", "Pod Deployment DaemonSet CronJob Service RayCluster ResourceClaim Trainer"},
    {"group apiGroup", "apps batch ray.io resource.k8s.io example.com"},
    {"templates podSpecs", "spec.template spec.workers.*.template spec"},
    {"username users groups", "tenant admin system:node:a system:nodes"},
    {"name containers variables gpuVariables envFrom",
     "app side debug LD_LIBRARY_PATH NVIDIA_VISIBLE_DEVICES NVIDIA_GDS gpugate-shm "
     "gpugate-dev-nvmap gpugate-data windows default-dockercfg-a CUDA_MPS_PIPE_DIRECTORY"},
    {"value prefix", "void all enabled $(X) NVIDIA_ APP_"},
    {"image images reference allowedImages",
     "nvcr.io/cuda busybox nvcr.io/* nvcr.io.example/a nvcr.io:1/a NVCR.io/a a/nvcr.io/b@sha256:0"},
    {"serviceAccountName serviceAccount serviceAccounts", "default nvidia-deviceplugin trainer *"},
    {"path mountPath devicePath", "/ /data /data/../etc /dev/nvmap /dev/shm /dev/nvidia0 "
                                  "/run/nvidia-container-devices/all"},
    {"limits requests resources gpuResources renameResources gpuLimits gpuQuota gpuShareResources",
     "nvidia.com/gpu nvidia.com/mig-1g.5gb google.com/tpu alpha.kubernetes.io/nvidia-gpu "
     "cpu gpu.intel.com/i915 nvidia.com/pgpu nvidia.com/GA102GL_A10 "
     "nvidia.com/gpumem volcano.sh/vgpu-number deviceclass.resource.kubernetes.io/gpu.nvidia.com"},
    {"deviceClassName gpuDeviceClasses", "gpu.nvidia.com mig.nvidia.com nic.example.com"},
    {"schedulerName kaiSchedulers priorityClassName priorityClasses allowedPriorityClasses",
     "default-scheduler kai-scheduler batch system-node-critical"},
    {"maxGPURuntime", "1s 8h 1h30m"},
    {"maxPerGPU overhead", "cpu memory"},
    {"hostPorts", "1 2-9"},
    {"quantity sharedMemory", "0 1 2 9 500m 1Gi 5E 1e30"},
    {"key allowedTolerations tolerations nodeSelector nodeLabels unlessNodeLabels gpuPool",
     "kubernetes.io/arch gpugate.io/jetpack nvidia.com/gpu pool team"},
    {"labels matchLabels requiredLabels fromNamespaceLabel", "gpugate.io/privileged team tier"},
    {"annotations gpuAnnotations",
     "gpugate.io/skip-profiles gpugate.io/profiles gpugate.io/skipped cdi.k8s.io/a "
     "gpugate.io/explain gpugate.io/added gpugate.io/keep-image-env openshift.io/required-scc "
     "hami.io/bind-phase devices.nri.io/pod nvidia.com/container.app.gpu-memory.limit "
     "gpu-fraction gpu-fraction-container-name runai/shared-gpu-configmap "
     "openshift.io/scc kubernetes.io/config.mirror "
     "container.apparmor.security.beta.kubernetes.io/app"},
    {"entry values oneOf", "arm64 4 6 true tegra robots app,side restricted-v2 LD_LIBRARY_PATH"},
    {"operator", "In NotIn Exists DoesNotExist Equal"},
    {"effect", "NoSchedule NoExecute"},
    {"restartPolicy", "Always Never"},
    {"add drop capabilities", "ALL SYS_ADMIN IPC_LOCK CHOWN"},
    {"type medium procMount", "Unconfined RuntimeDefault CharDevice Directory Memory Default"},
    {"expires", "2020-01-01 2030-01-01"},
};

static size_t below(size_t count, unsigned *random)
{
    return count ? (size_t)rand_r(random) % count : 0;
}

static const char *one_of(const struct list *texts, unsigned *random)
{
    return list_at(texts, below(texts->count, random));
}

static const char *word_for(const char *key, unsigned *random)
{
    static const char *const awkward[] = {"",   "a",   "a/b~c", "\x1b[2J\n", "\xc2\x9b",
                                          "on", "1e3", "<<",    " a: b #",   NULL};
    struct list words = list_of(awkward);
    const char *spaced = text_format(" %s ", key);
    for (size_t i = 0; i < sizeof vocabulary / sizeof *vocabulary; i++)
        if (strstr(text_format(" %s ", vocabulary[i].keys), spaced) && below(10, random) > 0)
            words = text_split(vocabulary[i].words, ' ');
    return one_of(&words, random);
}

/* The index of an item, or the list's size for one to be added. */
static size_t pick_item(const json_t *list, unsigned *random)
{
    size_t size = json_array_size(list);
    return below(4, random) == 0 ? size : below(size, random);
}

static json_t *with_item(json_t *list, size_t index, json_t *item)
{
    list = json_is_array(list) ? list : json_array();
    if (json_array_set(list, index, item) != 0)
        json_array_append(list, item);
    return list;
}

static json_t *as_object(json_t *value)
{
    return json_is_object(value) ? value : json_object();
}

static json_t *shaped_value(json_t *value, const struct field *field, unsigned *random)
{
    size_t index = pick_item(value, random);
    json_t *inner = as_object(field->type == FIELD_OBJECTS ? json_array_get(value, index) : value);
    switch (field->type) {
    case FIELD_BOOL:
        return json_boolean(below(3, random));
    case FIELD_INTEGER:
        return json_integer((json_int_t)below(3, random));
    case FIELD_TEXTS:
        return with_item(value, index, json_string(word_for(field->name, random)));
    case FIELD_TEXT_MAP:
    case FIELD_QUANTITIES:
        member_set_text(inner, word_for(field->name, random),
                        word_for(field->type == FIELD_TEXT_MAP ? "entry" : "quantity", random));
        return inner;
    case FIELD_OBJECT:
    case FIELD_OBJECTS:
        if (field->fields)
            scramble_shaped(inner, field->fields, random);
        return field->type == FIELD_OBJECT ? inner : with_item(value, index, inner);
    case FIELD_TEXT:
        break;
    }
    return json_string(word_for(field->name, random));
}

/* How much lies at and below a field: the more, the more often it is chosen. */
static size_t weight_of(const struct field *field)
{
    size_t weight = 8;
    for (const struct field *inner = field->fields; inner && inner->name; inner++)
        weight += weight_of(inner) / 2;
    return weight;
}

void scramble_shaped(json_t *object, const struct field *fields, unsigned *random)
{
    const struct field *field = fields;
    size_t total = 0;
    for (const struct field *other = fields; other->name; other++) {
        size_t weight = weight_of(other);
        total += weight;
        if (below(total, random) < weight)
            field = other;
    }
    size_t luck = below(60, random);
    if (luck == 0)
        json_object_del(object, field->name);
    else if (luck == 1)
        json_object_set(object, field->name, json_null());
    else
        json_object_set(object, field->name,
                        shaped_value(member(object, field->name), field, random));
}

static json_t *schema_value(json_t *value, const struct schema *schema, const char *key,
                            unsigned *random);

static const char *schema_word(const struct schema *schema, const char *key, unsigned *random)
{
    if (!schema->choices)
        return word_for(key, random);
    struct list choices = list_of(schema->choices);
    return one_of(&choices, random);
}

static json_t *schema_record(json_t *record, const struct schema_field *fields, unsigned *random)
{
    size_t count = 0;
    while (fields[count].name)
        count++;
    const struct schema_field *chosen = &fields[below(count, random)];
    for (const struct schema_field *field = fields; field->name; field++) {
        json_t *value = member(record, field->name);
        if (field == chosen && value && below(12, random) == 0)
            json_object_del(record, field->name);
        else if (field == chosen || (!value && field->flags & SCHEMA_REQUIRED))
            json_object_set(record, field->name,
                            schema_value(value, field->schema, field->name, random));
    }
    return record;
}

static json_t *schema_map(json_t *map, const struct schema *schema, const char *name,
                          unsigned *random)
{
    const char *key = schema_word(schema->key, name, random);
    const char *kind_of_value = text_is(name, "renameResources") ? name : "entry";
    json_object_set(map, key, schema_value(member(map, key), schema->item, kind_of_value, random));
    return map;
}

static json_t *schema_value(json_t *value, const struct schema *schema, const char *key,
                            unsigned *random)
{
    size_t index = pick_item(value, random);
    switch (schema->type) {
    case SCHEMA_BOOL:
        return json_boolean(below(3, random));
    case SCHEMA_COUNT:
        return json_integer((json_int_t)below(3, random));
    case SCHEMA_LIST:
        if (schema->or_map && (value ? json_is_object(value) : below(2, random)))
            return schema_value(value, schema->or_map, key, random);
        return with_item(value, index,
                         schema_value(json_array_get(value, index), schema->item, key, random));
    case SCHEMA_NONE_OR:
        return below(6, random) ? schema_value(value, schema->item, key, random)
                                : json_string("none");
    case SCHEMA_MAP:
        return schema_map(as_object(value), schema, key, random);
    case SCHEMA_RECORD:
        return schema_record(as_object(value), schema->fields, random);
    case SCHEMA_TEXT:
    case SCHEMA_ANY:
        break;
    }
    return json_string(schema_word(schema, key, random));
}

json_t *scramble_by_schema(json_t *value, const struct schema *schema, unsigned *random)
{
    return schema_value(value, schema, "", random);
}
