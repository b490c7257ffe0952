#include "engine/edit.h"

static void apply(struct edit *edit, const struct match *match, json_t *name)
{
    (void)match;
    if (!member(edit->pod->spec, "runtimeClassName"))
        patch_set(edit->patch, edit->spec, "runtimeClassName", name);
}

const struct addition addition_runtime_class = {apply};
