#include "policy/load.h"

/* The newer digest functions load OpenSSL's providers, which costs memory and crashes if an
 * allocation fails. These allocate nothing. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>
#include <string.h>

#include "base/arena.h"
#include "base/file.h"
#include "codec/yaml_read.h"
#include "policy/compile.h"
#include "policy/merge.h"
#include "policy/presets.h"
#include "policy/schema.h"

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

static int add_to_hash(const char *bytes, size_t length, void *hash)
{
    SHA256_Update(hash, bytes, length);
    return 0;
}

static const char *digest_of(const struct node *merged, struct error *error)
{
    struct arena_mark mark = arena_mark();
    SHA256_CTX hash;
    unsigned char sum[SHA256_DIGEST_LENGTH];
    SHA256_Init(&hash);
    json_dump_callback(node_to_json(merged, error), add_to_hash, &hash,
                       JSON_COMPACT | JSON_SORT_KEYS);
    SHA256_Final(sum, &hash);
    arena_rewind(mark);
    struct buffer digest = {0};
    buffer_add(&digest, "sha256:");
    for (size_t i = 0; i < sizeof sum; i++)
        buffer_format(&digest, "%02x", sum[i]);
    return buffer_text(&digest);
}

struct policy *policy_from_documents(const struct list *documents, struct error *error)
{
    struct list checked = {0};
    LIST_EACH (const struct node, document, documents) {
        const struct node *applied = schema_apply(&policy_schema, document, "a policy", error);
        if (!applied)
            return NULL;
        list_add(&checked, applied);
    }
    struct policy *policy = ARENA_NEW(struct policy);
    policy->merged = policy_merge(&checked, &policy->oddities, error);
    if (!policy->merged || !policy_compile(policy, error))
        return NULL;
    policy->digest = digest_of(policy->merged, error);
    return policy;
}

struct policy *policy_from_files(const struct list *files, struct error *error)
{
    struct list documents = {0};
    LIST_EACH (const struct file, file, files)
        if (!policy_parse_file(file, &documents, error))
            return NULL;
    return policy_from_documents(&documents, error);
}

struct policy *policy_load(const struct list *names, struct error *error)
{
    struct list files = {0};
    LIST_EACH (const char, name, names) {
        const struct file *file = policy_read_file(name, error);
        if (!file)
            return NULL;
        list_add(&files, file);
    }
    return policy_from_files(&files, error);
}
