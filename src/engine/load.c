#include "engine/load.h"

#include "engine/sample.h"
#include "policy/compile.h"

struct policy *policy_from_documents(const struct list *documents, struct error *error)
{
    struct policy *policy = policy_compile(documents, error);
    return policy && samples_make(policy, error) ? policy : NULL;
}

struct policy *policy_from_files(const struct list *files, struct error *error)
{
    struct list documents = {0};
    LIST_EACH (const struct file, file, files)
        if (!policy_parse_file(file, &documents, error))
            return NULL;
    return policy_from_documents(&documents, error);
}

void policy_note_folders(struct policy *policy, const struct list *names)
{
    LIST_EACH (const char, name, names) {
        struct list paths = {0};
        if (policy_list_files(name, &paths, &(struct error){0}) && paths.count == 0)
            list_add(&policy->empty_folders, name);
        LIST_EACH (const char, path, &paths)
            if (path != name)
                map_put(&policy->folders, path, name);
    }
}

struct policy *policy_load_over(struct list files, struct map folders, const struct list *names,
                                struct error *error)
{
    struct list paths = {0};
    LIST_EACH (const char, name, names)
        if (!policy_list_files(name, &paths, error))
            return NULL;
    LIST_EACH (const char, path, &paths) {
        const struct file *file = policy_read_file(path, error);
        if (!file)
            return NULL;
        list_add(&files, file);
    }
    struct policy *policy = policy_from_files(&files, error);
    if (policy) {
        policy->folders = folders;
        policy_note_folders(policy, names);
    }
    return policy;
}

struct policy *policy_load(const struct list *names, struct error *error)
{
    return policy_load_over((struct list){0}, (struct map){0}, names, error);
}
