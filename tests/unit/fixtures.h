/* Values, policies and reviews from one-line YAML, in the test's arena. */
#pragma once

#include "admission/review.h"
#include "harness.h"

#define NOW ((time_t)1798761600) /* 2027-01-01T00:00:00Z */
#define ONE_GPU "resources: {limits: {nvidia.com/gpu: 1}}"
#define PRIVILEGED "securityContext: {privileged: true}"

json_t *value_of(const char *yaml);

/* Compares values, whatever the order of their keys. */
#define ASSERT_VALUE(seen, yaml) ASSERT_TEXT(sorted_json(seen), sorted_json(value_of(yaml)))
const char *sorted_json(const json_t *json);

/* From the file "site.yaml", which holds `yaml`. */
const struct policy *policy_try(const char *yaml, struct error *error);
const struct policy *policy_of(const char *yaml);

/* From names between commas. */
const struct policy *presets_of(const char *names);

/* A pod with these members in its spec, and one plain container unless they name some. */
json_t *pod_with(const char *spec);
const struct pod *view_of(json_t *pod);

/* The CREATE of an object by the user "tenant". */
struct request request_for(const char *namespace, json_t *object);

/* The same as an AdmissionReview. The members in `overrides` replace those of its request. */
const char *review_for(const char *namespace, json_t *object, const char *overrides);

/* What becomes of an object in the namespace "team". Mutates it. */
struct decision outcome_of(const struct policy *policy, json_t *object);

/* The verdict alone on a pod in that namespace: its creation, or its update if there is an `old`.
 * Both are read as the server reads them, so a rule that needs a whole parse fails here. */
struct decision verdict_on(const struct policy *policy, time_t now, json_t *pod, json_t *old);

/* "rule field, rule field" for the violations that stand. */
const char *violations_in(const struct decision *decision);

const char *repeated(const char *text, size_t times);

/* What the smallest allocation costs: a limit that rises by this much stops at each in turn. */
size_t least_allocation(void);

/* A new folder, removed when the test passes. */
const char *scratch_folder(void);

/* Makes the folders that lead to it. Returns its path. */
const char *write_file(const char *folder, const char *name, const char *content);
