#include "cli/reader.h"

#include "k8s/workload.h"

const char *manifest_place(const struct manifest *manifest)
{
    return manifest->line ? text_format("%s:%zu", manifest->file, manifest->line) : manifest->file;
}

void reader_fail(struct reader *reader, const struct manifest *manifest, const struct error *error)
{
    struct error placed = *error;
    if (manifest)
        error_prefix(&placed, "%s: ", manifest_place(manifest));
    progress_clear(&reader->progress);
    command_fail(&placed);
    reader->errors++;
    if (reader->fail)
        reader->fail(reader->context, &placed);
}

const char *reader_place_object(const struct reader *reader, json_t *object)
{
    json_t *metadata = member(object, "metadata");
    if (!metadata)
        json_object_set(object, "metadata", metadata = json_object());
    const json_t *namespace = member(metadata, "namespace");
    if (!namespace || (json_is_string(namespace) && !json_string_length(namespace)))
        member_set_text(metadata, "namespace", reader->namespace ? reader->namespace : "default");
    return member_text(metadata, "namespace");
}

struct subject reader_subject_of(const struct reader *reader, const struct kind *kind,
                                 json_t *object)
{
    const char *namespace =
        kind->traits & KIND_CLUSTER_WIDE ? "" : reader_place_object(reader, object);
    return (struct subject){kind, object, offline_labels(reader->offline, namespace), reader->now};
}

bool reader_subject(struct reader *reader, const struct list *added,
                    const struct manifest *manifest, struct subject *subject)
{
    json_t *object = manifest->object;
    const char *group = object_group(object), *name = member_text(object, "kind");
    const struct kind *kind = kind_find(added, group, name);
    const struct kind *meant = kind ? NULL : kind_find_near_miss(group, name);
    struct error error;
    if (meant && !error_set(&error, "%s", kind_describe_near_miss(object, meant)))
        reader_fail(reader, manifest, &error);
    if (!kind || (kind != kind_pod && !kind_is_workload(kind)))
        return false;
    *subject = reader_subject_of(reader, kind, object);
    return true;
}

enum status reader_status(const struct reader *reader, bool has_refusal)
{
    if (reader->errors)
        return STATUS_BAD;
    return has_refusal ? STATUS_REFUSED : reader->unlisted.count ? STATUS_BAD : STATUS_FINE;
}

static void fail(void *context, const struct error *error)
{
    reader_fail(context, NULL, error);
}

static void take(void *context, const struct manifest *manifest)
{
    struct reader *reader = context;
    reader->take(reader->context, manifest);
    progress_count(&reader->progress);
}

static void take_listed(void *context, json_t *object)
{
    struct reader *reader = context;
    reader->has_namespaced |= *member_text(member(object, "metadata"), "namespace") != '\0';
    take(reader, &(struct manifest){"cluster", 0, object});
}

static bool read_cluster(void *context, struct kube *kube, struct error *error)
{
    struct reader *reader = context;
    struct offline *offline = reader->offline;
    offline->labels = offline->wants_labels ? json_object() : NULL;
    struct inventory inventory = {reader->kinds, reader->namespace, offline->labels, reader,
                                  take_listed};
    bool is_read = inventory_take(kube, &inventory, error);
    reader->unlisted = inventory.unlisted;
    return is_read;
}

static bool fetch_labels(void *context, struct kube *kube, struct error *error)
{
    struct offline *offline = context;
    offline->cluster_labels = json_object();
    return inventory_labels(kube, NULL, offline->cluster_labels, error);
}

static void read_paths(struct reader *reader, const struct arguments *arguments)
{
    struct offline *offline = reader->offline;
    struct error error;
    bool names_cluster = flag_given(arguments, "installed-policy") ||
                         flag_given(arguments, "kubeconfig") || flag_given(arguments, "context") ||
                         offline->is_installed;
    /* Few answers depend on labels, and each that does is an error without them. */
    if (offline->wants_labels && names_cluster && !offline->other_labels &&
        !offline_ask_cluster(arguments, fetch_labels, offline, &error))
        fprintf(stderr, "gpugate: note: the namespaces' labels cannot be fetched: %s\n",
                error.text);
    offline_read(offline, &arguments->paths, (struct manifest_visitor){reader, take, fail});
}

bool reader_run(struct reader *reader, const struct arguments *arguments)
{
    struct error error;
    reader->is_cluster = arguments->paths.count == 0;
    reader->namespace = flag_text(arguments, "namespace", NULL);
    reader->now = time(NULL);
    reader->progress = progress_start();
    if (!reader->is_cluster) {
        read_paths(reader, arguments);
    } else if (flag_given(arguments, "namespace-labels") || flag_given(arguments, "exclude")) {
        command_misuse(arguments->command, "--namespace-labels and --exclude need a PATH");
        return false;
    } else if (!offline_ask_cluster(arguments, read_cluster, reader, &error)) {
        if (arguments->command->takes_paths)
            error_prefix(&error, "with no PATH it reads the cluster: ");
        reader_fail(reader, NULL, &error);
        return false;
    }
    progress_clear(&reader->progress);
    fflush(stdout);
    if (reader->is_cluster && reader->namespace && !reader->has_namespaced)
        fprintf(stderr, "gpugate: note: nothing was found in namespace %s; is that its name?\n",
                text_quote(reader->namespace));
    struct list names = {0};
    LIST_EACH (const struct unlisted, unlisted, &reader->unlisted)
        list_add(&names, unlisted->name);
    if (names.count)
        fprintf(stderr, "gpugate: left out, as they cannot be listed: %s\ngpugate: the first: %s\n",
                text_join(&names, ", "),
                ((const struct unlisted *)list_at(&reader->unlisted, 0))->cause);
    return true;
}
