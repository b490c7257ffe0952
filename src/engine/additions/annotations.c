#include <string.h>

#include "engine/edit.h"

static void apply(struct edit *edit, const struct match *match, json_t *annotations)
{
    (void)match;
    patch_fill(edit->patch, place_member(edit->metadata, "annotations"), annotations);
}

static const char *obstacle(struct edit *edit, const json_t *annotations)
{
    size_t size = 0;
    MEMBER_EACH (key, value, annotations)
        if (!member_exists(pod_annotations(edit->pod), key))
            size += strlen(key) + json_string_length(value);
    return !size || annotations_have_room(pod_annotations(edit->pod), size)
               ? NULL
               : "the pod's annotations would pass 256 KiB";
}

const struct addition addition_annotations = {apply, obstacle};
