#include "engine/edit.h"

static void apply(struct edit *edit, const struct match *match, json_t *secrets)
{
    (void)match;
    struct map *names = edit_names(edit, NULL, "imagePullSecrets");
    JSON_EACH (secret, secrets)
        if (map_add(names, member_text(secret, "name"), secret))
            patch_append(edit->patch, place_member(edit->spec, "imagePullSecrets"), secret);
}

const struct addition addition_pull_secrets = {apply};
