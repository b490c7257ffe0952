/* A policy file. One that loads is linted, written and loaded again, and given some pods. */
#include <string.h>

#include "analysis/lint.h"
#include "codec/yaml_write.h"
#include "engine/load.h"
#include "policy/schema.h"
#include "promises.h"
#include "scramble.h"
#include "target.h"

#define PODS_PER_POLICY 4
#define CHANGES_PER_POD 3

static const char first_review[] =
    "{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: CREATE,"
    " kind: {kind: Pod}, namespace: nvidia, object: {"
    "  metadata: {labels: {team: robots}, annotations: {openshift.io/scc: restricted}},"
    "  spec: {nodeSelector: {kubernetes.io/arch: arm64}, containers: ["
    "   {name: app, image: nvcr.io/cuda, resources: {limits: {nvidia.com/gpu: 1}},"
    "    securityContext: {allowPrivilegeEscalation: false, runAsUser: 1000650000}},"
    "   {name: side, image: busybox, resources: {limits: {alpha.kubernetes.io/nvidia-gpu: "
    "1}}}]}}}}";

static const struct policy *load(const char *bytes, size_t length, struct error *error)
{
    struct file file = {.name = "input"};
    struct list files = {0};
    buffer_append(&file.content, bytes, length);
    list_add(&files, &file);
    return policy_from_files(&files, error);
}

static void require_same_digest(const struct policy *policy)
{
    struct error error;
    const char *written = yaml_block(node_to_json(policy->merged, &error));
    const struct policy *again = load(written, strlen(written), &error);
    REQUIRE(again, "the merged policy does not load: %s\n%s", error.text, written);
    REQUIRE(text_is(again->digest, policy->digest), "the merged policy has another digest:\n%s",
            written);
}

static void require_printable_lint(const struct policy *policy)
{
    struct list findings = policy_lint(policy, NOW);
    struct list routes = policy_privilege_routes(policy, NOW);
    LIST_EACH (const struct finding, finding, &findings)
        require_printable(finding->message, "");
    LIST_EACH (const char, route, &routes)
        require_printable(route, "");
}

void target_test(const char *bytes, size_t length)
{
    struct error error;
    const struct policy *policy = load(bytes, length, &error);
    if (!policy) {
        REQUIRE(text_starts(error.text, "input:"), "an error has no place: %s", error.text);
        require_printable(error.text, "");
        return;
    }
    require_same_digest(policy);
    require_printable_lint(policy);

    json_t *review = target_read_yaml(first_review, strlen(first_review));
    unsigned random = (unsigned)length;
    for (int pod = 0; pod < PODS_PER_POLICY; pod++) {
        require_promises(policy, review);
        for (int change = 0; change < CHANGES_PER_POD; change++)
            scramble_shaped(member(member(review, "request"), "object"), pod_fields, &random);
    }
}

const char *target_vary(const char *bytes, size_t length, unsigned *random)
{
    json_t *policy = target_read_yaml(bytes, length);
    return policy ? yaml_line(scramble_by_schema(policy, &policy_schema, random)) : NULL;
}
