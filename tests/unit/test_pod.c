#include "fixtures.h"
#include "k8s/placement.h"

TEST(one_walk_visits_every_container_with_its_path)
{
    json_t *job = value_of("{kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {"
                           "ephemeralContainers: [{name: d}], containers: [{name: b}, {name: c}], "
                           "initContainers: [{name: a}]}}}}}}");
    const struct pod *pod = view_of(job);
    struct list seen = {0};
    POD_EACH_CONTAINER (container, pod)
        list_add(&seen, container_describe(container));
    ASSERT_TEXT(text_join(&seen, ", "), "init container \"a\", container \"b\", container \"c\", "
                                        "ephemeral container \"d\"");
    ASSERT_TEXT(pod_field(pod, list_at(&pod->containers, 2), "env"),
                "spec.jobTemplate.spec.template.spec.containers[1].env");
}

TEST(a_wrong_type_is_named_by_its_path_and_not_its_value)
{
    static const char *const rows[][2] = {
        {"containers: []", "spec.containers is missing or empty"},
        {"containers: [~]", "spec.containers[0] must be a map, not null"},
        {"initContainers: {}", "spec.initContainers must be a list, not a map"},
        {"hostPID: 'true'", "spec.hostPID must be true or false, not text"},
        {"nodeSelector: {a: 1}", "spec.nodeSelector[\"a\"] must be text, not a number"},
        {"containers: [{env: [{value: 1234}]}]",
         "spec.containers[0].env[0].value must be text, not a number"},
        {"containers: [{ports: [{hostPort: 1.5}]}]",
         "spec.containers[0].ports[0].hostPort must be a whole number, not a fraction"},
    };
    EACH_ROW (rows) {
        struct error error;
        ck_assert(!pod_read(kind_pod, pod_with((*row)[0]), &error));
        ASSERT_TEXT(error.text, (*row)[1]);
    }
}

TEST(the_account_falls_back_as_in_the_api_server)
{
    ASSERT_TEXT(pod_account(view_of(pod_with("serviceAccountName: a, serviceAccount: b"))), "a");
    ASSERT_TEXT(pod_account(view_of(pod_with("serviceAccountName: '', serviceAccount: b"))), "b");
    ASSERT_TEXT(pod_account(view_of(pod_with(""))), "default");
}

TEST(a_limit_wins_over_a_request)
{
    const struct pod *pod = view_of(
        pod_with("containers: [{resources: {limits: {a: 0, b: 2}, requests: {a: 1, c: 3}}}]"));
    const struct container *container = list_at(&pod->containers, 0);
    struct list names = container_resource_names(container);
    ASSERT_TEXT(text_join(&names, ""), "abc");
    ck_assert(container_amount(container, "a") == 0 && container_amount(container, "c") == 3);
}

static const char *affinity(const char *terms)
{
    return text_format("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                       "{nodeSelectorTerms: [%s]}}}",
                       terms);
}

#define TERM(operator, values) \
    "{matchExpressions: [{key: arch, operator: " operator", values: [" values "]}]}"

TEST(a_pod_is_confined_only_if_every_term_confines_it)
{
    static const struct {
        const char *terms;
        bool confined;
    } rows[] = {
        {TERM("In", "arm64"), true},
        {TERM("In", "arm64") ", " TERM("In", "armv7"), true},
        {TERM("In", "arm64") ", {}", false},
        {TERM("In", "arm64, amd64"), false},
        {TERM("NotIn", "arm64"), false},
        {TERM("In", ""), false},
        {"", false},
    };
    EACH_ROW (rows)
        ck_assert_msg(pod_is_confined_to(view_of(pod_with(affinity(row->terms))), "arch", "arm*") ==
                          row->confined,
                      "%s", row->terms);
}

TEST(only_a_selector_confines_a_daemon_set)
{
    json_t *set = json_pack("{sss{so}}", "kind", "DaemonSet", "spec", "template",
                            pod_with(affinity(TERM("In", "arm64"))));
    const struct pod *pod = view_of(set);
    ck_assert(!pod_is_confined_to(pod, "arch", "arm64"));
    json_object_set(pod->spec, "nodeSelector", value_of("arch: arm64"));
    ck_assert(pod_is_confined_to(pod, "arch", "arm64"));
}
