#include "engine/edit.h"

static void rename_in(struct edit *edit, const struct container *container, const char *from,
                      const char *to)
{
    struct place resources = place_member(edit_container(edit, container), "resources");
    for (const char *const *key = resource_sections; *key; key++) {
        struct place section = place_member(resources, *key);
        json_t *quantity = json_object_get(section.json, from);
        if (!quantity)
            continue;
        patch_set(edit->patch, section, to, json_is_null(quantity) ? json_string("0") : quantity);
        patch_remove(edit->patch, section, from);
    }
}

void rename_resources(struct edit *edit)
{
    const struct policy *policy = edit->scope->policy;
    edit->patch->cause = "renameResources";
    LIST_EACH (const struct pair, rename, node_pairs(policy->merged, "renameResources")) {
        const char *from = rename->key->text;
        const char *to = rename->value->text;
        bool renamed = false;
        POD_EACH_CONTAINER (container, edit->pod) {
            if (container_names_resource(container, from) &&
                policy_rename(policy, container, from)) {
                rename_in(edit, container, from, to);
                renamed = true;
            }
        }
        if (renamed)
            list_add(&edit->result.warnings,
                     text_format("resource %s was renamed to %s; update the manifest", from, to));
    }
}
