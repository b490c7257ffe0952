#include "engine/edit.h"

static void apply(struct edit *edit, const struct match *match, json_t *labels)
{
    (void)match;
    patch_fill(edit->patch, place_member(edit->metadata, "labels"), labels);
}

const struct addition addition_labels = {apply};
