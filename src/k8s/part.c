#include "k8s/part.h"

#include "base/text.h"
#include "k8s/fields.h"

static bool is_spec_key(const struct layout *layout, const char *key)
{
    return layout->is_spec && !(layout->not_spec && text_among(key, layout->not_spec));
}

bool part_has_content(const struct layout *layout, const json_t *place,
                      const struct list *containers)
{
    for (const struct field *field = pod_spec_fields; field->name; field++)
        if (is_spec_key(layout, field->name) && member(place, field->name) &&
            !text_starts(field->name, "serviceAccount"))
            return true;
    return containers->count > 0;
}

/* Kubeflow's TrainJob and Spark have their own ways to ask for resources. */
static json_t *copy_container(const struct trail *bare)
{
    json_t *container = json_deep_copy(bare->json);
    const json_t *gpu = member(container, "gpu");
    json_t *resources = member(container, "resourcesPerNode");
    if (*member_text(gpu, "name"))
        resources =
            json_pack("{s{sO?}}", "limits", member_text(gpu, "name"), member(gpu, "quantity"));
    if (resources)
        json_object_set(container, "resources", resources);
    if (!member(container, "name") || json_equal(member(container, "name"), json_string("")))
        member_set_text(container, "name", bare->key);
    return container;
}

static json_t *copy_spec(const struct layout *layout, const json_t *place)
{
    json_t *spec = json_object();
    MEMBER_EACH (key, value, place)
        if (is_spec_key(layout, key))
            json_object_set_new_nocheck(
                spec, text_is(key, "podSecurityContext") ? "securityContext" : key,
                json_deep_copy(value));
    return spec;
}

struct pod *part_read(const struct kind *kind, const struct layout *layout,
                      const struct trail *place, const struct list *containers, struct error *error)
{
    const char *prefix = trail_prefix(place);
    json_t *spec = copy_spec(layout, place->json);
    bool has_metadata = json_is_object(member(spec, "metadata"));
    const json_t *holder = has_metadata ? member(spec, "metadata") : spec;
    json_t *metadata = json_pack("{sO*sO*}", "labels", member(holder, "labels"), "annotations",
                                 member(holder, "annotations"));
    const char *metadata_prefix = has_metadata ? text_format("%smetadata.", prefix) : prefix;
    if (!(fields_check(pod_spec_fields, spec, error) || error_prefix(error, "%s", prefix)) ||
        !(fields_check(pod_metadata_fields, metadata, error) ||
          error_prefix(error, "%s", metadata_prefix)))
        return NULL;

    if (!member(spec, "containers"))
        json_object_set_new(spec, "containers", json_array());
    size_t own = json_array_size(member(spec, "containers"));
    LIST_EACH (const struct trail, bare, containers) {
        json_t *container = copy_container(bare);
        if (!fields_check(container_fields, container, error)) {
            error_prefix(error, "%s", trail_prefix(bare));
            return NULL;
        }
        json_array_append_new(member(spec, "containers"), container);
    }
    struct pod *pod = pod_view(kind, json_pack("{soso}", "metadata", metadata, "spec", spec));
    pod->path = place->path;
    pod->metadata_prefix = metadata_prefix;
    pod->spec_prefix = prefix;
    pod->is_part = pod->is_copy = true;
    LIST_EACH (struct container, container, &pod->containers)
        if (container->role == CONTAINER_REGULAR && container->index >= own)
            container->path =
                ((const struct trail *)list_at(containers, container->index - own))->path;
    return pod;
}
