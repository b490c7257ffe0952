/* By now the API server has filled in the pull secrets of the pod's first account. They cannot be
 * told from the user's own, so they stay when the account is replaced. */
#include "engine/edit.h"

void add_pull_secrets(struct edit *edit, const struct profile *profile)
{
    JSON_EACH (secret, profile->pull_secrets) {
        struct map *names =
            index_by_name(&edit->pull_secrets, member(edit->pod->spec, "imagePullSecrets"));
        if (map_add(names, member_text(secret, "name"), secret))
            patch_append(edit->patch, patch_list(edit->patch, edit->spec, "imagePullSecrets"),
                         secret);
    }
}
