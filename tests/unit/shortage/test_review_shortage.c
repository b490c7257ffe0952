/* With too little memory at any point, a review gets its usual answer or admits no pod. */
#include <stdio.h>

#include "fixtures.h"
#include "http/upload.h"
#include "shortage/faults.h"

#define TEGRA "nodeSelector: {kubernetes.io/arch: arm64}, containers: [{name: a, " ONE_GPU "}, {}]"

#define RAILS                                                                                     \
    "profiles: [{name: a, add: {restrictedDefaults: true}}], "                                    \
    "tenants: [{name: a, namespaces: [team], rules: {restricted: enforce}, maxPerGPU: {cpu: 1}, " \
    "allowedImages: [], allowedPriorityClasses: [], allowedTolerations: [], "                     \
    "gpuQuota: {a.io/b: 1}, requiredLabels: {a: {value: b}, c: {oneOf: [d]}}}]"

struct sample {
    const struct policy *policy;
    enum webhook webhook;
    const char *body;
    bool is_workload;
    const char *usual;
    size_t memory; /* that the usual answer takes */
};

struct result {
    unsigned status;
    bool is_usual;
    bool admits;
    size_t used;
};

static const char *text_of(const struct answer *answer)
{
    return answer->status == 200 ? answer->response : answer->problem.text;
}

static struct review review_of(const struct sample *sample)
{
    size_t length = strlen(sample->body);
    return (struct review){sample->policy, sample->webhook, text_copy(sample->body, length), length,
                           NOW};
}

static void add_samples(struct list *samples, const struct policy *policy, const char *body)
{
    for (enum webhook webhook = 0; webhook < WEBHOOK_COUNT; webhook++) {
        struct sample *sample = ARENA_NEW(struct sample);
        *sample = (struct sample){policy, webhook, body, strstr(body, "Deployment") != NULL};
        struct arena arena = {.limit = REVIEW_MEMORY_MAX};
        struct review review = review_of(sample);
        struct answer answer;
        review_answer(&arena, &review, &answer);
        sample->usual = text_format("%s", text_of(&answer));
        sample->memory = arena.used;
        arena_release(&arena);
        list_add(samples, sample);
    }
}

static struct list make_samples(void)
{
    const struct policy *policy = presets_of("default, kops, multi-tenant");
    json_t *recorded = pod_with(TEGRA);
    struct request first = request_for("nvidia", recorded);
    webhooks_decide(policy, &first, false);
    json_t *applied = json_deep_copy(recorded);
    json_object_del(member(applied, "spec"), "tolerations");
    const char *const bodies[] = {
        review_for("team", recorded, ""),
        review_for("nvidia", applied,
                   text_format("operation: UPDATE, oldObject: %s", json_to_line(recorded))),
        review_for("nvidia", pod_with(TEGRA), ""),
        review_for("nvidia", pod_with("serviceAccountName: own, " TEGRA), ""),
        review_for("team", pod_with("hostPID: true, containers: [{" PRIVILEGED "}]"), ""),
        review_for("team", pod_with("ephemeralContainers: [{name: debug, " PRIVILEGED "}]"),
                   "operation: UPDATE, subResource: ephemeralcontainers, "
                   "oldObject: {spec: {containers: [{name: app}]}}"),
        review_for("team",
                   value_of("{kind: Deployment, spec: {template: {spec: {hostPID: true, "
                            "containers: [{" ONE_GPU "}]}}}}"),
                   ""),
        review_for("team", pod_with("hostPID: 1"), ""),
        review_for("team",
                   pod_with(text_format("containers: [{" PRIVILEGED ", image: %s}]",
                                        repeated("x", 20 * KIB))),
                   ""),
        text_format("{\"apiVersion\": \"admission.k8s.io/v1\", \"kind\": \"AdmissionReview\", "
                    "\"request\": {\"uid\": \"u\", \"object\": %s%s}}",
                    repeated("[", 200), repeated("]", 200)),
    };
    struct list samples = {0};
    EACH_ROW (bodies)
        add_samples(&samples, policy, *row);

    json_t *asking = pod_with("priorityClassName: a, tolerations: [{key: a}], containers: "
                              "[{image: a, resources: {limits: {nvidia.com/gpu: 1, cpu: 9}}}]");
    json_object_set(asking, "metadata", value_of("annotations: {gpugate.io/explain: 'true'}"));
    add_samples(&samples, policy_of("{" RAILS "}"), review_for("team", asking, "dryRun: true"));
    return samples;
}

/* `spared` is for faults_start. Returns whether a fault struck. */
static bool attempt(const struct sample *sample, struct arena arena, size_t spared, bool lasting,
                    struct result *result)
{
    struct arena_mark mark = arena_mark();
    struct review review = review_of(sample);
    long mappings = faults_mappings();
    struct answer answer;
    memset(&answer, 0xa5, sizeof answer);
    faults_start(spared, lasting);
    review_answer(&arena, &review, &answer);
    bool struck = faults_stop();

    *result = (struct result){answer.status, text_is(text_of(&answer), sample->usual),
                              answer.status == 200 && !strstr(answer.response, "\"allowed\":false"),
                              arena.used};
    arena_release(&arena);
    if (arena.used != 0 || faults_mappings() != mappings)
        ck_abort_msg("memory is left over from %.300s", sample->body);
    arena_rewind(mark);
    return struck;
}

TEST(a_review_over_its_limit_at_any_point_is_refused)
{
    size_t step = least_allocation();
    struct list samples = make_samples();
    LIST_EACH (const struct sample, sample, &samples) {
        struct result result = {0};
        for (size_t limit = 0; limit < sample->memory || !result.is_usual; limit += step) {
            attempt(sample, (struct arena){limit}, SIZE_MAX, false, &result);
            bool refused = result.status == 413 || (result.status == 200 && !result.admits);
            if (!result.is_usual && !refused && !(sample->is_workload && result.status == 200))
                ck_abort_msg("status %u within %zu bytes for %.300s", result.status, limit,
                             sample->body);
        }
    }
}

TEST(a_review_that_meets_a_taken_gate_at_any_point_is_put_off)
{
    size_t step = least_allocation();
    size_t points = 0;
    struct list samples = make_samples();
    LIST_EACH (const struct sample, sample, &samples) {
        struct result result = {0};
        for (struct arena_gate gate = {0, true}; !result.is_usual; gate.threshold += step) {
            size_t last = result.used;
            attempt(sample, (struct arena){REVIEW_MEMORY_MAX, &gate}, SIZE_MAX, false, &result);
            points += result.used != last;
            if (!gate.taken || (!result.is_usual && result.status != 503))
                ck_abort_msg("status %u at byte %zu of %.300s", result.status, gate.threshold,
                             sample->body);
        }
    }
    ck_assert_uint_gt(points, samples.count);
    printf("reviews: %zu arena allocations failed in turn\n", points);
}

TEST(a_review_that_the_system_denies_memory_is_put_off)
{
    size_t points = 0;
    struct list samples = make_samples();
    LIST_EACH (const struct sample, sample, &samples) {
        struct result result;
        size_t spared = 0;
        for (; attempt(sample, (struct arena){REVIEW_MEMORY_MAX}, spared, true, &result); spared++)
            ck_assert_msg(result.status == 503, "status %u for %.300s", result.status,
                          sample->body);
        ck_assert(spared > 0 && result.is_usual);
        points += spared;
    }
    printf("reviews: %zu system allocations failed in turn\n", points);
}

TEST(a_body_that_is_denied_memory_is_dropped_and_returns_its_share)
{
    const char *piece = repeated("x", UPLOAD_SMALL_MAX);
    bool struck = true;
    for (size_t spared = 0; struck; spared++) {
        struct upload_pools pools = {0};
        struct upload upload = {&pools};
        faults_start(spared, false);
        while (upload.length <= 2 * UPLOAD_MEDIUM_MAX)
            upload_append(&upload, piece, UPLOAD_SMALL_MAX);
        struck = faults_stop();
        ck_assert(upload.state == (struck ? UPLOAD_NO_ROOM : UPLOAD_OK) && (struck || spared > 0));
        upload_release(&upload);
        ck_assert(pools.medium == 0 && pools.large == 0);
    }
}
