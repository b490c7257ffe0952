#include "fixtures.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "codec/json_scan.h"
#include "codec/yaml_read.h"
#include "engine/load.h"
#include "k8s/workload.h"

json_t *value_of(const char *yaml)
{
    struct list documents = {0};
    struct error error;
    bool read = yaml_read_all("test", yaml, strlen(yaml), &documents, &error);
    ck_assert_msg(read, "%s in %.500s", error.text, yaml);
    return documents.count ? node_to_json(list_at(&documents, 0), &error) : json_null();
}

const char *sorted_json(const json_t *json)
{
    return json ? json_dumps(json, JSON_SORT_KEYS | JSON_ENCODE_ANY) : "null";
}

const struct policy *policy_try(const char *yaml, struct error *error)
{
    struct file *file = ARENA_NEW(struct file);
    file->name = "site.yaml";
    buffer_add(&file->content, yaml);
    struct list files = {0};
    list_add(&files, file);
    return policy_from_files(&files, error);
}

const struct policy *policy_of(const char *yaml)
{
    struct error error;
    const struct policy *policy = policy_try(yaml, &error);
    ck_assert_msg(policy != NULL, "%s in %.500s", error.text, yaml);
    return policy;
}

const struct policy *presets_of(const char *names)
{
    struct error error;
    struct list list = text_split(names, ',');
    const struct policy *policy = policy_load(&list, &error);
    ck_assert_msg(policy != NULL, "%s", error.text);
    return policy;
}

json_t *pod_with(const char *spec)
{
    json_t *pod = value_of(text_format("{apiVersion: v1, kind: Pod, spec: {%s}}", spec));
    json_object_update_missing(member(pod, "spec"), value_of("containers: [{name: app}]"));
    return pod;
}

const struct pod *view_of(json_t *pod)
{
    struct list found =
        workload_templates(kind_find_near_miss("", member_text(pod, "kind")), pod, NULL);
    const struct template *first = list_at(&found, 0);
    ck_assert_msg(first->pod != NULL, "%s", first->unreadable);
    return first->pod;
}

static json_t *review_around(const char *namespace, json_t *object)
{
    const char *kind_name = member_text(object, "kind");
    const struct kind *kind = kind_find_near_miss("", kind_name);
    json_t *review = value_of(
        text_format("{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u1, "
                    "operation: CREATE, namespace: '%s', kind: {group: '%s', kind: '%s'}, "
                    "userInfo: {username: tenant, groups: [people]}}}",
                    namespace, kind ? kind->group : "", kind_name));
    json_object_set(member(review, "request"), "object", object);
    return review;
}

struct request request_for(const char *namespace, json_t *object)
{
    struct request request;
    struct error error;
    ck_assert(request_read(review_around(namespace, object), &request, &error));
    request.facts.now = NOW;
    return request;
}

const char *review_for(const char *namespace, json_t *object, const char *overrides)
{
    json_t *review = review_around(namespace, object);
    json_object_update(member(review, "request"), value_of(text_format("{%s}", overrides)));
    return json_to_line(review);
}

struct decision outcome_of(const struct policy *policy, json_t *object)
{
    struct request request = request_for("team", object);
    struct decision decision = webhooks_decide(policy, &request, false);
    ck_assert_msg(!decision.unreadable, "%s", decision.unreadable);
    return decision;
}

/* As the server reads it: only the members that the tables name are parsed at once. */
static json_t *read_lazily(json_t *pod)
{
    if (!pod)
        return NULL;
    const char *body = review_for("team", pod, "");
    json_t *review = json_scan(&(struct json_scan){body, strlen(body), review_fields, 2});
    return member(member(review, "request"), "object");
}

struct decision verdict_on(const struct policy *policy, time_t now, json_t *pod, json_t *old)
{
    return decide(&(struct question){policy,
                                     {"team", .user = "", .now = now},
                                     old ? OCCASION_UPDATE : OCCASION_CREATE,
                                     STEP_JUDGE,
                                     false,
                                     kind_pod,
                                     read_lazily(pod),
                                     read_lazily(old)});
}

const char *violations_in(const struct decision *decision)
{
    struct list names = {0};
    LIST_EACH (const struct violation, violation, &decision->violations)
        list_add(&names, text_format("%s %s", rule_names[violation->rule], violation->field));
    return text_join(&names, ", ");
}

const char *repeated(const char *text, size_t times)
{
    struct buffer all = {0};
    while (times-- > 0)
        buffer_add(&all, text);
    return buffer_text(&all);
}

static void allocate_one_byte(void *unused)
{
    (void)unused;
    arena_alloc(1);
}

size_t least_allocation(void)
{
    struct arena arena = {.limit = KIB};
    arena_run(&arena, allocate_one_byte, NULL);
    size_t used = arena.used;
    arena_release(&arena);
    return used;
}

static char scratch[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    if (!*scratch) {
        const char *base = getenv("TMPDIR");
        snprintf(scratch, sizeof scratch, "%s/gpugate-test-XXXXXX", base ? base : "/tmp");
        ck_assert(mkdtemp(scratch) && atexit(remove_scratch) == 0);
    }
    const char *folder = mkdtemp((char *)text_format("%s/XXXXXX", scratch));
    ck_assert(folder != NULL);
    return folder;
}

const char *write_file(const char *folder, const char *name, const char *content)
{
    const char *path = text_format("%s/%s", folder, name);
    for (const char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));)
        mkdir(text_copy(path, (size_t)(slash - path)), 0700);
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
    return path;
}
