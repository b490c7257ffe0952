#include "engine/scc.h"

#include "base/glob.h"
#include "base/text.h"

/* OpenShift gives each namespace a block of user IDs from here up, and stamps the first. */
#define FIRST_BLOCK 1000000000
#define BLOCK_SIZE 10000

/* The SCCs that OpenShift ships and that allow no privilege. Of any other, nothing is assumed. */
static const struct scc {
    const char *pattern;
    bool is_public; /* every account may use it */
    bool allows_host_paths;
    bool stamps_user;
} stock[] = {
    {"restricted", false, false, true},
    {"restricted-v*", true, false, true},
    {"nonroot", false, false, false},
    {"nonroot-v*", false, false, false},
    {"anyuid", false, false, false},
    {"hostnetwork", false, false, true},
    {"hostnetwork-v*", false, false, true},
    {"hostmount-anyuid", false, true, false},
    {"hostmount-anyuid-v*", false, true, false},
    {"hostaccess", false, true, true},
};

static const char *pinned(const struct pod *pod)
{
    return member_text(pod_annotations(pod), "openshift.io/required-scc");
}

static const struct scc *find_stock(const char *name)
{
    for (size_t i = 0; *name && i < sizeof stock / sizeof *stock; i++)
        if (glob_match(stock[i].pattern, name))
            return &stock[i];
    return NULL;
}

const struct violation *scc_first_need(const struct policy *policy, const struct pod *pod)
{
    if (!node_true(policy->merged, "sccAdmission"))
        return NULL;
    struct list needs = rules_inspect((struct inspection){.pod = pod}, policy->power_rules);
    return list_at(&needs, 0);
}

const char *scc_obstacle(const struct pod *pod, const struct profile *profile)
{
    const struct scc *scc = find_stock(pinned(pod));
    const struct pod *sample = profile->sample;
    if (!scc || !(pod_security_context(sample, list_at(&sample->containers, 0)) ||
                  (profile->needs.count && !scc->allows_host_paths)))
        return NULL;
    return text_format("the pod pins the SCC %s, which would reject it; remove the annotation "
                       "openshift.io/required-scc",
                       text_quote(pinned(pod)));
}

bool scc_needs_own_account(const struct pod *pod)
{
    const struct scc *scc = find_stock(pinned(pod));
    return *pinned(pod) && !text_is(pinned(pod), "privileged") && !(scc && scc->is_public);
}

static bool author_wrote(const struct pod *pod, const struct container *container, const char *key)
{
    const char *keys[] = {"f:spec",
                          text_format("f:%s", container->list_key),
                          text_format("k:{\"name\":\"%s\"}", container->name),
                          "f:securityContext",
                          key,
                          NULL};
    return pod_author(pod, keys) == BY_AUTHOR;
}

bool scc_stamped_user(const struct pod *pod, const struct container *container)
{
    const char *name = member_text(pod_annotations(pod), "openshift.io/scc");
    const struct scc *scc = find_stock(name);
    const json_t *shared = pod_security_context(pod, NULL);
    if (!*name || text_is(name, "privileged") || (scc && !scc->stamps_user) ||
        member(shared, "runAsUser") || member_true(shared, "runAsNonRoot"))
        return false;
    const json_t *user = member(pod_security_context(pod, container), "runAsUser");
    json_int_t id = json_integer_value(user);
    bool starts_block = (id >= FIRST_BLOCK && id % BLOCK_SIZE == 0) ||
                        (scc && json_equal(user, member(shared, "fsGroup")));
    return starts_block && !author_wrote(pod, container, "f:runAsUser") &&
           !(member_true(pod_security_context(pod, container), "runAsNonRoot") &&
             author_wrote(pod, container, "f:runAsNonRoot"));
}
