#include "engine/rename.h"

#include "engine/gpu.h"

static void rename_in(struct edit *edit, const struct container *container, const char *from,
                      const char *to)
{
    for (const char *const *key = resource_sections; *key; key++) {
        const json_t *amounts = member(member(container->json, "resources"), *key);
        const struct place *section =
            place_member(edit_container(edit, container, "resources"), *key);
        json_t *quantity = member(amounts, from);
        if (member_exists(amounts, from) && !member_exists(amounts, to))
            patch_set(edit->patch, section, to, quantity ? quantity : json_string("0"));
        patch_remove(edit->patch, section, from);
    }
}

void rename_as_before(struct edit *edit, const struct container *container,
                      const struct container *was)
{
    edit->patch->cause = "renameResources";
    LIST_EACH (const struct pair, rename,
               node_pairs(edit->scope->policy->merged, "renameResources"))
        if (!container_names_resource(was, rename->key->text) &&
            container_names_resource(was, rename->value->text))
            rename_in(edit, container, rename->key->text, rename->value->text);
}

void rename_resources(struct edit *edit)
{
    const struct policy *policy = edit->scope->policy;
    edit->patch->cause = "renameResources";
    LIST_EACH (const struct pair, rename, node_pairs(policy->merged, "renameResources")) {
        const char *from = rename->key->text;
        const char *to = rename->value->text;
        size_t changes = edit->patch->changes.count;
        POD_EACH_CONTAINER (container, edit->pod)
            if (container_names_resource(container, from) && gpu_rename(policy, container, from))
                rename_in(edit, container, from, to);
        if (edit->patch->changes.count > changes)
            list_add(&edit->decision->notices,
                     text_format("resource %s was renamed to %s; update the manifest", from, to));
    }
}
