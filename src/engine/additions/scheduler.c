#include "engine/edit.h"

static void apply(struct edit *edit, const struct match *match, json_t *name)
{
    (void)match;
    const char *own = member_text(edit->pod->spec, "schedulerName");
    if (!*own || text_is(own, "default-scheduler"))
        patch_set_text(edit->patch, edit->spec, "schedulerName", json_string_value(name));
}

const struct addition addition_scheduler = {apply};
