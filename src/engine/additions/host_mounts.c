#include <ctype.h>

#include "base/glob.h"
#include "engine/additions/mounts.h"

/* Of the 63 characters that a volume's name may have, the rest is room for a number. */
#define VOLUME_NAME_MAX 52

static const char *volume_name_for(const char *path)
{
    struct buffer name = {0};
    buffer_add(&name, "gpugate");
    bool separate = true;
    for (; *path && name.length < VOLUME_NAME_MAX; path++) {
        char letter = (char)tolower((unsigned char)*path);
        bool usable = isalnum((unsigned char)letter);
        if (usable && separate)
            buffer_add(&name, "-");
        if (usable)
            buffer_append(&name, &letter, 1);
        separate = !usable;
    }
    return buffer_text(&name);
}

static void apply(struct edit *edit, const struct match *match, json_t *entries)
{
    JSON_EACH (entry, entries) {
        const char *path = path_clean(member_text(entry, "path"));
        const char *type = member_text(entry, "type");
        struct mount mount = {
            .volume_name = volume_name_for(path),
            .source_key = "hostPath",
            .source = json_pack("{ssss*}", "path", path, "type", *type ? type : NULL),
            .mount_path =
                member(entry, "mountPath") ? path_clean(member_text(entry, "mountPath")) : path,
            .read_only = member_true(entry, "readOnly"),
        };
        mounts_add(edit, &match->containers, &mount);
    }
}

const struct addition addition_host_mounts = {apply};
