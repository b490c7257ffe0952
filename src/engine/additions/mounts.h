/* Mounts a volume in the containers of a match. A volume is added with its first mount. */
#pragma once

#include "engine/edit.h"

struct mount {
    const char *volume_name; /* preferred */
    const char *source_key;  /* "hostPath" or "emptyDir" */
    json_t *source;
    const char *mount_path; /* clean */
    bool read_only;
};

/* Not in a container that has something at the path. */
void mounts_add(struct edit *edit, const struct list *containers, const struct mount *mount);
