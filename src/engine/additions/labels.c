#include "engine/edit.h"

static void apply(struct edit *edit, const struct match *match, json_t *labels)
{
    (void)match;
    if (!edit->patch->restores) /* a running pod's labels are its owner's to remove */
        patch_fill(edit->patch, place_member(edit->metadata, "labels"), labels);
}

const struct addition addition_labels = {apply};
