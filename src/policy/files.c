#include "policy/files.h"

#include <string.h>

#include "codec/yaml_read.h"
#include "policy/presets.h"

static const struct preset *find_preset(const char *name)
{
    for (const struct preset *preset = presets; preset->name; preset++)
        if (text_is(preset->name, name))
            return preset;
    return NULL;
}

bool policy_is_preset(const char *name)
{
    return find_preset(name) != NULL;
}

const struct file *policy_read_file(const char *name, struct error *error)
{
    const struct preset *preset = find_preset(name);
    if (preset) {
        struct file *embedded = ARENA_NEW(struct file);
        embedded->name = text_format(PRESET_LABEL "%s", name);
        buffer_add(&embedded->content, preset->text);
        return embedded;
    }
    const struct file *file = file_read(name, error);
    if (!file && !strpbrk(name, "/.")) {
        struct list names = {0};
        for (preset = presets; preset->name; preset++)
            list_add(&names, preset->name);
        error_set(error, "%s, and not a preset%s", text_format("%s", error->text),
                  text_suggest(name, &names));
    }
    return file;
}

bool policy_parse_file(const struct file *file, struct list *documents, struct error *error)
{
    /* More likely a write that failed or is not finished than a wish for no policy. */
    if (file->content.length == 0)
        return error_set(error, "%s:1: the file is empty; a policy that sets nothing is {}",
                         file->name);
    return yaml_read_all(file->name, file->content.bytes, file->content.length, documents, error);
}
