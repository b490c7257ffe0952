#include "k8s/kind.h"

#include <strings.h>

#include "base/text.h"

#define CONTROLLER(name) "system:serviceaccount:kube-system:" name "-controller"

static const char *const itself[] = {NULL};
static const char *const template[] = {"spec", "template", NULL};
static const char *const job_template[] = {"spec", "jobTemplate", "spec", "template", NULL};

const struct kind kinds[] = {
    {"", "Pod", itself, NULL, false},
    {"", "ReplicationController", template, CONTROLLER("replication"), false},
    {"apps", "Deployment", template, CONTROLLER("replicaset"), false},
    {"apps", "ReplicaSet", template, CONTROLLER("replicaset"), false},
    {"apps", "StatefulSet", template, CONTROLLER("statefulset"), false},
    {"apps", "DaemonSet", template, CONTROLLER("daemon-set"), true},
    {"batch", "Job", template, CONTROLLER("job"), false},
    {"batch", "CronJob", job_template, CONTROLLER("job"), false},
    {0},
};

const struct kind *const kind_pod = &kinds[0];

const struct kind *kind_find(const char *group, const char *name)
{
    for (size_t i = 0; kinds[i].name; i++)
        if (text_is(kinds[i].name, name) && text_is(kinds[i].group, group))
            return &kinds[i];
    return NULL;
}

const struct kind *kind_find_loosely(const char *name)
{
    struct list words = text_split(name, ' ');
    for (size_t i = 0; words.count == 1 && kinds[i].name; i++)
        if (strcasecmp(kinds[i].name, list_at(&words, 0)) == 0)
            return &kinds[i];
    return NULL;
}
