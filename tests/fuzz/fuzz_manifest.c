/* A file of manifests, as `gpugate check` reads it, under the policy that its length selects. */
#include <string.h>

#include "cli/result.h"
#include "codec/yaml_read.h"
#include "codec/yaml_write.h"
#include "k8s/workload.h"
#include "promises.h"
#include "scramble.h"
#include "target.h"

static void require_reads_back(const json_t *object, const char *yaml)
{
    struct list documents = {0};
    struct error error;
    require_printable(yaml, "\n");
    if (!yaml_read_all("output", yaml, strlen(yaml), &documents, &error)) {
        /* JSON input is measured from below its top level, so it can be a level deeper. */
        REQUIRE(strstr(error.text, "nested deeper"), "%s in:\n%s", error.text, yaml);
        return;
    }
    REQUIRE(documents.count == 1 &&
                json_equal(object, node_to_json(list_at(&documents, 0), &error)),
            "%s\nis written as:\n%s", json_to_line(object), yaml);
}

static json_t *review_of(const json_t *pod)
{
    return json_pack("{ssss s{ssssss s{ss} so}}", "apiVersion", "admission.k8s.io/v1", "kind",
                     "AdmissionReview", "request", "uid", "u", "operation", "CREATE", "namespace",
                     "nvidia", "kind", "kind", "Pod", "object", json_deep_copy(pod));
}

static void require_printable_result(const struct result *result)
{
    struct error error;
    require_printable(result_title(result), "");
    if (result_is_unreadable(result, &error)) {
        require_printable(error.text, "");
        REQUIRE(!result->decision.allowed, "an unreadable object passes");
    }
    LIST_EACH (const char, note, &result->decision.explanation)
        require_printable(note, "");
    LIST_EACH (const struct violation, violation, &result->decision.violations)
        require_printable(violation->message, "");
}

static void take(void *policy, const struct manifest *manifest)
{
    require_reads_back(manifest->object, yaml_line(manifest->object));
    if (text_is(member_text(manifest->object, "kind"), "Pod"))
        require_promises(policy, review_of(manifest->object));

    struct submission submission = {
        {policy, .other_labels = target_labels()}, "nvidia", "", .now = NOW, .explain = true};
    struct list results = results_of(&submission, manifest);
    LIST_EACH (const struct result, result, &results)
        require_printable_result(result);
    require_reads_back(manifest->object, yaml_block(manifest->object));

    results = results_of(&submission, manifest);
    LIST_EACH (const struct result, again, &results)
        REQUIRE(!again->decision.patch.changes.count, "mutation does not settle: %s",
                json_to_line(patch_to_json(&again->decision.patch)));
}

static void fail(void *unused, const struct error *error)
{
    (void)unused;
    REQUIRE(text_starts(error->text, "input:"), "an error has no place: %s", error->text);
    /* Only the start of the cause is the program's: the rest may quote the input. */
    const char *cause = error->text + strcspn(error->text, " ");
    REQUIRE(!text_starts(cause, " out of memory;"), "%s", error->text);
    require_printable(error->text, "");
}

void target_test(const char *bytes, size_t length)
{
    FILE *file = fmemopen(text_copy(bytes, length), length, "r");
    REQUIRE(file, "the input cannot be opened");
    manifests_read_file("input", file,
                        &(struct manifest_visitor){(void *)target_policy(length), take, fail});
    fclose(file);
}

const char *target_vary(const char *bytes, size_t length, unsigned *random)
{
    json_t *object = target_read_yaml(bytes, length);
    const struct kind *kind = kind_find_near_miss("", member_text(object, "kind"));
    if (!kind || !kind->layout)
        return NULL;
    struct list templates = workload_templates(kind, object, NULL);
    LIST_EACH (const struct template, template, &templates)
        if (template->pod)
            scramble_shaped(template->pod->json, pod_fields, random);
    return yaml_block(object);
}
