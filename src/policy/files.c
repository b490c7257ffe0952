#include "policy/files.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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

bool preset_is_file(const char *file)
{
    return text_starts(file, PRESET_LABEL) && policy_is_preset(file + strlen(PRESET_LABEL));
}

bool policy_is_file_name(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending && name[0] != '.' && !strcasestr(name, ".test.y") &&
           (!strcasecmp(ending, ".yaml") || !strcasecmp(ending, ".yml") ||
            !strcasecmp(ending, ".json"));
}

struct listing {
    DIR *folder;
    struct map names;
    int failure;
};

static void list_names(void *context)
{
    struct listing *listing = context;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing->folder);
        listing->failure = entry ? 0 : errno;
        if (!entry)
            return;
        if (policy_is_file_name(entry->d_name))
            set_add(&listing->names, text_format("%s", entry->d_name));
    }
}

static void close_folder(void *context)
{
    closedir(((struct listing *)context)->folder);
}

bool policy_list_files(const char *name, struct list *paths, struct error *error)
{
    struct stat status;
    if (policy_is_preset(name) || stat(name, &status) != 0 || !S_ISDIR(status.st_mode)) {
        list_add(paths, name);
        return true;
    }
    struct listing listing = {opendir(name)};
    if (listing.folder)
        arena_guard(list_names, close_folder, &listing);
    else
        listing.failure = errno;
    struct list names = map_sorted_keys(&listing.names);
    LIST_EACH (const char, file, &names)
        list_add(paths,
                 text_format("%s%s%s", name, name[strlen(name) - 1] == '/' ? "" : "/", file));
    return !listing.failure || error_set(error, "%s: %s", name, strerror(listing.failure));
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
