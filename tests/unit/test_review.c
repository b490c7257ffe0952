#include <openssl/evp.h>

#include "engine/wording.h"
#include "fixtures.h"

struct reply {
    unsigned status;
    const char *text; /* the problem, or else a refusal's message */
    json_t *review;
    json_t *response;
};

static struct reply ask_within(size_t limit, const struct policy *policy, enum webhook webhook,
                               const char *body)
{
    struct arena arena = {limit};
    struct review review = {policy, webhook, text_copy(body, strlen(body)), strlen(body), NOW};
    struct answer answer;
    review_answer(&arena, &review, &answer);
    struct reply reply = {answer.status};
    if (answer.status == 200) {
        reply.review = json_loads(answer.response, 0, NULL);
        reply.response = member(reply.review, "response");
        reply.text = member_text(member(reply.response, "status"), "message");
    } else {
        reply.text = text_format("%s", answer.problem.text);
    }
    arena_release(&arena);
    return reply;
}

static struct reply ask(enum webhook webhook, const char *body)
{
    return ask_within(REVIEW_MEMORY_MAX, presets_of("default"), webhook, body);
}

static bool is_allowed(struct reply reply)
{
    ck_assert_msg(reply.status == 200, "%u: %s", reply.status, reply.text);
    return member_true(reply.response, "allowed");
}

TEST(a_refusal_says_who_what_where_and_what_to_do)
{
    json_t *pod = pod_with("containers: [{name: app, " ONE_GPU ", " PRIVILEGED "}]");
    struct reply reply = ask(WEBHOOK_VALIDATE, review_for("nvidia", pod, ""));
    ck_assert(!is_allowed(reply));
    ASSERT_VALUE(member(member(reply.response, "status"), "code"), "403");
    ASSERT_TEXT(reply.text, "refused for service account \"default\" in namespace \"nvidia\" "
                            "(privileged: container \"app\" is privileged):\n"
                            "- privileged: container \"app\" is privileged "
                            "(spec.containers[0].securityContext.privileged). Remove the field, or "
                            "set serviceAccountName to nvidia-deviceplugin.");
}

TEST(the_answer_has_the_uid_of_the_request)
{
    const char *review = review_for("team", pod_with("containers: [{" ONE_GPU "}]"), "uid: other");
    ASSERT_VALUE(ask(WEBHOOK_VALIDATE, review).review,
                 "{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, "
                 "response: {uid: other, allowed: true}}");
}

TEST(the_patch_is_sent_in_base64)
{
    json_t *pod = pod_with("containers: [{" ONE_GPU "}]");
    struct reply reply = ask(WEBHOOK_MUTATE, review_for("team", pod, ""));
    const char *encoded = member_text(reply.response, "patch");
    unsigned char *decoded = arena_alloc(strlen(encoded) + 1);
    ck_assert(EVP_DecodeBlock(decoded, (const unsigned char *)encoded, (int)strlen(encoded)) > 0);
    ASSERT_TEXT(member_text(reply.response, "patchType"), "JSONPatch");
    struct decision decision = outcome_of(presets_of("default"), pod);
    ASSERT_VALUE(patch_to_json(&decision.patch), (char *)decoded);
}

TEST(what_is_no_review_gets_400)
{
    static const char *const rows[][2] = {
        {"", "it ends too soon"},
        {"{} x", "at byte 3"},
        {"[]", "not an object of kind AdmissionReview"},
        {"{\"kind\": \"AdmissionReview\"}", "apiVersion must be"},
        {"{\"kind\": \"AdmissionReview\", \"apiVersion\": \"admission.k8s.io/v1\"}", "no request"},
        {"{\"kind\": 1, \"kind\": 2}", "duplicate"},
    };
    EACH_ROW (rows) {
        struct reply reply = ask(WEBHOOK_VALIDATE, (*row)[0]);
        ck_assert_uint_eq(reply.status, 400);
        ASSERT_HOLDS(reply.text, (*row)[1]);
    }
}

TEST(what_cannot_be_read_is_refused_and_left_unchanged)
{
    static const char *const rows[][2] = {
        {"kind: {kind: Service}", "neither a pod nor a workload"},
        {"kind: {group: example.com, kind: Pod}", "neither a pod nor a workload"},
        {"kind: {group: apps, kind: Deployment}", "its object has kind \"Pod\""},
        {"operation: CONNECT", "is not CREATE, UPDATE or DELETE"},
        {"operation: UPDATE", "no oldObject"},
        {"operation: UPDATE, oldObject: {}", "oldObject.spec.containers"},
        {"operation: DELETE, dryRun: 1", "dryRun must be"},
        {"namespace: ''", "no namespace"},
        {"object: []", "no object"},
        {"userInfo: {groups: [1]}", "groups[0] must be text"},
    };
    EACH_ROW (rows) {
        const char *body = review_for("team", pod_with("containers: [{" ONE_GPU "}]"), (*row)[0]);
        struct reply reply = ask(WEBHOOK_VALIDATE, body);
        ck_assert_msg(!is_allowed(reply), "%s", (*row)[0]);
        ASSERT_HOLDS(reply.text, (*row)[1]);
        ck_assert(!member(ask(WEBHOOK_MUTATE, body).response, "patch"));
    }
}

TEST(only_the_exempt_pass_unjudged)
{
    static const struct {
        const char *request;
        bool allowed;
    } rows[] = {
        {"", false},
        {"operation: DELETE, object: null", true},
        {"namespace: infra", true},
        {"namespace: \"infra\\0\"", false},
        {"userInfo: {username: admin}", true},
        {"userInfo: {groups: [a, ops]}", true},
        {"userInfo: {username: 'system:node:a', groups: ['system:nodes']}", true},
        {"userInfo: {username: 'system:node:a'}", false},
    };
    const struct policy *policy =
        policy_of("exempt: {namespaces: [infra], users: [admin], groups: [ops]}");
    json_t *pod = pod_with("containers: [{" PRIVILEGED "}]");
    json_object_set(pod, "metadata", value_of("annotations: {" MIRROR_ANNOTATION ": a}"));
    EACH_ROW (rows)
        ck_assert_msg(is_allowed(ask_within(MIB, policy, WEBHOOK_VALIDATE,
                                            review_for("team", pod, row->request))) == row->allowed,
                      "%s", row->request);
}

static struct reply ask_with_extra(json_t *extra, size_t limit)
{
    json_t *pod = pod_with("");
    json_object_set(pod, "extra", extra);
    return ask_within(limit, policy_of("{}"), WEBHOOK_VALIDATE, review_for("team", pod, ""));
}

TEST(a_refusal_names_the_limit_that_was_passed)
{
    json_t *deep = json_array();
    for (int depth = 2; depth < NESTING_MAX; depth++)
        deep = json_pack("[o]", deep);
    ck_assert(is_allowed(ask_with_extra(deep, MIB)));
    ASSERT_HOLDS(ask_with_extra(json_pack("[o]", deep), MIB).text, "limit of 100 levels");

    json_t *wide = json_loads(text_format("[%s{}]", repeated("{},", 10000)), 0, NULL);
    ck_assert(is_allowed(ask_with_extra(wide, MIB)));
    json_t *pod = pod_with("");
    json_object_set(member(pod, "spec"), "tolerations", wide);
    struct reply reply =
        ask_within(MIB, policy_of("{}"), WEBHOOK_VALIDATE, review_for("team", pod, ""));
    ck_assert(!is_allowed(reply));
    ASSERT_HOLDS(reply.text, "memory limit of 1 MiB");
}

TEST(a_workload_is_warned_within_the_limits_of_the_api_server)
{
    json_t *pod = pod_with(
        text_format("containers: [%s]",
                    repeated(text_format("{name: %s, " PRIVILEGED "},", repeated("n", 300)), 60)));
    json_t *job = json_pack("{sss{so}}", "kind", "Job", "spec", "template", pod);
    struct reply reply = ask(WEBHOOK_VALIDATE, review_for("team", job, ""));
    const json_t *warnings = member(reply.response, "warnings");
    size_t total = 0;
    JSON_EACH (warning, warnings) {
        ck_assert_uint_le(json_string_length(warning), WARNING_MAX);
        total += json_string_length(warning);
    }
    ck_assert(is_allowed(reply) && total <= VIOLATION_WARNINGS_MAX);
    ASSERT_HOLDS(json_string_value(json_array_get(warnings, 0)), "its pods will be refused");
    ASSERT_HOLDS(json_string_value(json_array_get(warnings, json_array_size(warnings) - 1)),
                 text_format("and %zu more", 61 - json_array_size(warnings)));
}

TEST(an_exempt_request_passes_every_limit)
{
    const struct policy *policy = policy_of("exempt: {namespaces: [infra], users: [admin]}");
    json_t *wide = pod_with("");
    json_object_set(member(wide, "spec"), "tolerations",
                    json_loads(text_format("[%s{}]", repeated("{},", 10000)), 0, NULL));
    json_t *deep = pod_with("");
    json_object_set(
        deep, "extra",
        json_loads(text_format("%s%s", repeated("[", 200), repeated("]", 200)), 0, NULL));
    struct arena_gate taken = {64 * KIB, true};
    const struct {
        json_t *pod;
        struct arena arena;
    } limits[] = {{wide, {MIB}}, {deep, {MIB}}, {wide, {REVIEW_MEMORY_MAX, &taken}}};
    static const char *const senders[] = {"", "namespace: infra", "userInfo: {username: admin}"};
    EACH_ROW (limits)
        for (size_t i = 0; i < WEBHOOK_COUNT * sizeof senders / sizeof *senders; i++) {
            const char *sender = senders[i / WEBHOOK_COUNT];
            const char *body = review_for("team", row->pod, sender);
            struct arena arena = row->arena;
            struct answer answer;
            review_answer(&arena,
                          &(struct review){policy, (enum webhook)(i % WEBHOOK_COUNT), body,
                                           strlen(body), NOW},
                          &answer);
            bool allowed = answer.status == 200 && answer.decision.allowed;
            arena_release(&arena);
            ck_assert_msg(allowed == (*sender != '\0'), "limit %td, case %zu", row - limits, i);
        }
}
