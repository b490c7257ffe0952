/* Finds the pods that a workload will make. */
#pragma once

#include "k8s/pod.h"

/* One of the last three is set. */
struct template
{
    const char *path;
    const struct pod *pod;
    const char *unreadable; /* what is wrong with it */
    const char *unseen;     /* it is sound, but only its operator can make a pod of it */
};

/* A list of struct template. If the object should have some and has none, one says so. `added`
 * holds the kinds of a policy, for objects inside this one. */
struct list workload_templates(const struct kind *kind, json_t *object, const struct list *added);

/* Whether there is a list of `containers` at any depth. */
bool holds_containers(const json_t *json);

/* The API group in an object's apiVersion. */
const char *object_group(const json_t *object);
