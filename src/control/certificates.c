/* Renews the serving certificate together with its authority, whose key is never kept.
 *
 * The Secret holds all the state. Each step is one write, and none makes a review fail:
 *   1. a new pair is put beside the one in use;
 *   2. every caBundle is made to trust both;
 *   3. once the API servers have had time to notice, the new pair is put in use;
 *   4. once the replicas have had time to load it, the old authority is dropped: from the caBundles
 *      first, so that any other which they hold is known not to be one of ours on its way out. */
#include <stdlib.h>

#include "codec/base64.h"
#include "codec/json.h"
#include "control/task.h"
#include "tls/authority.h"
#include "tls/certificate.h"

#define RESYNC_SECONDS 300

/* With no pair in use, replicas are waiting for it, so step 3 waits only this long. */
#define FIRST_WAIT_SECONDS 2

#define INJECT_ANNOTATION "gpugate.io/inject-ca-from"
#define RENEW_ANNOTATION "gpugate.io/renew"
#define NEXT "next-"
#define PREVIOUS_KEY "previous-ca.crt"
#define PEM_BEGIN "-----BEGIN CERTIFICATE-----"
#define PEM_END "-----END CERTIFICATE-----"
#define DUE_KEY "next-step-at" /* of step 3 or 4, in seconds since 1970 */

enum { CONFIGURATIONS = 2 };
static const char *const configuration_kinds[CONFIGURATIONS] = {"mutatingwebhookconfigurations",
                                                                "validatingwebhookconfigurations"};

struct pair_state {
    struct serving_files files;
    bool usable;
    struct lifetime lifetime;
};

struct state {
    struct pass *pass;
    time_t now;
    json_t *configurations[CONFIGURATIONS];
    json_t *secret;
    struct pair_state current;
    struct pair_state next;
    time_t due; /* 0 for none */
};

static struct kube_target configuration_target(const struct task_settings *settings, int which)
{
    return (struct kube_target){"admissionregistration.k8s.io/v1", configuration_kinds[which],
                                .name = settings->name};
}

static struct kube_target secret_target(const struct task_settings *settings)
{
    return (struct kube_target){"v1", "secrets", settings->namespace,
                                text_format("%s-tls-auto", settings->name)};
}

static const char *service_host(const struct task_settings *settings)
{
    return text_format("%s.%s.svc", settings->name, settings->namespace);
}

static json_t *annotations_of(const json_t *object)
{
    return member(member(object, "metadata"), "annotations");
}

static const char *decoded(const json_t *map, const char *key)
{
    const char *text = base64_decode(member_text(map, key));
    return text ? text : "";
}

static const char *secret_get(const struct state *state, const char *key)
{
    return decoded(member(state->secret, "data"), key);
}

/* "" removes the key. */
static void secret_set(struct state *state, const char *key, const char *text)
{
    if (!member(state->secret, "data"))
        json_object_set_new(state->secret, "data", json_object());
    if (*text)
        member_set_text(member(state->secret, "data"), key, base64_encode(text));
    else
        json_object_del(member(state->secret, "data"), key);
}

static struct pair_state get_pair(const struct state *state, const char *prefix)
{
    struct pair_state pair = {{secret_get(state, text_format("%sca.crt", prefix)),
                               secret_get(state, text_format("%stls.crt", prefix)),
                               secret_get(state, text_format("%stls.key", prefix))}};
    pair.usable =
        authority_check_files(&pair.files, service_host(state->pass->settings), &pair.lifetime) &&
        state->now < pair.lifetime.end;
    return pair;
}

static void set_pair(struct state *state, const char *prefix, struct serving_files files)
{
    secret_set(state, text_format("%sca.crt", prefix), files.authority);
    secret_set(state, text_format("%stls.crt", prefix), files.certificate);
    secret_set(state, text_format("%stls.key", prefix), files.key);
}

/* The chart withholds the right to make it, since a Secret can be made to hold any account's token.
 */
static json_t *read_secret(struct pass *pass)
{
    struct kube_target target = secret_target(pass->settings);
    json_t *secret = kube_get(pass->kube, &target, &pass->error);
    if (secret || kube_status(pass->kube) != KUBE_NOT_FOUND)
        return secret;
    secret = kube_create(pass->kube, &target, json_pack("{s{ss}}", "metadata", "name", target.name),
                         &pass->error);
    if (secret)
        pass_record(pass, true, "Secret made", &target);
    else if (kube_status(pass->kube) == KUBE_FORBIDDEN)
        error_set(&pass->error,
                  "the Secret %s/%s is gone, and the writer may not make one. Run `helm upgrade`, "
                  "or `kubectl -n %s create secret generic %s`, and it will fill it in",
                  target.namespace, target.name, target.namespace, target.name);
    return secret;
}

/* The Secret is read last. A caBundle made from it can then be written only while that
 * configuration is unchanged, so a second writer that lags never takes an authority away. */
static bool read_state(struct state *state)
{
    struct pass *pass = state->pass;
    struct kube_target secret = secret_target(pass->settings);
    const char *source = text_format("%s/%s", secret.namespace, secret.name);
    for (int i = 0; i < CONFIGURATIONS; i++) {
        struct kube_target target = configuration_target(pass->settings, i);
        if (!(state->configurations[i] = kube_get(pass->kube, &target, &pass->error)))
            return false;
        if (!text_is(member_text(annotations_of(state->configurations[i]), INJECT_ANNOTATION),
                     source))
            return error_set(&pass->error, "%s/%s lacks the annotation " INJECT_ANNOTATION ": %s",
                             target.resource, target.name, source);
    }
    if (!(state->secret = read_secret(pass)))
        return false;
    state->now = time(NULL);
    state->current = get_pair(state, "");
    state->next = get_pair(state, NEXT);
    state->due = (time_t)strtoll(secret_get(state, DUE_KEY), NULL, 10);
    return true;
}

/* The next step is then due after `wait` seconds at least; with 0, it is not yet timed. */
static bool write_secret(struct state *state, unsigned wait, const char *action)
{
    struct pass *pass = state->pass;
    struct kube_target target = secret_target(pass->settings);
    secret_set(state, DUE_KEY, wait ? text_format("%lld", (long long)state->now + wait + 1) : "");
    return pass_record(pass, kube_replace(pass->kube, &target, state->secret, &pass->error), action,
                       &target);
}

static bool make_next(struct state *state)
{
    struct pass *pass = state->pass;
    struct list names = {0};
    struct serving_files files;
    list_add(&names, service_host(pass->settings));
    if (!authority_make_files(&names, &(struct list){0}, (int)pass->settings->days, &files,
                              &pass->error)) {
        pass->failures++;
        pass_note(pass, LOG_ERROR, text_format("%s", pass->error.text));
        return false;
    }
    set_pair(state, NEXT, files);
    json_object_del(annotations_of(state->secret), RENEW_ANNOTATION);
    return write_secret(state, 0, "next certificate made");
}

static const char *current_authorities(const struct state *state)
{
    return text_format("%s%s", secret_get(state, PREVIOUS_KEY),
                       state->current.usable ? state->current.files.authority : "");
}

static const char *known_authorities(const struct state *state)
{
    return text_format("%s%s", current_authorities(state),
                       state->next.usable ? state->next.files.authority : "");
}

/* Those in the caBundles that the Secret does not account for. */
static const char *unknown_authorities(const struct state *state)
{
    const char *known = known_authorities(state);
    struct map unknown = {0};
    for (int i = 0; i < CONFIGURATIONS; i++) {
        JSON_EACH (webhook, member(state->configurations[i], "webhooks")) {
            const char *at = decoded(member(webhook, "clientConfig"), "caBundle"), *end = NULL;
            for (; (at = strstr(at, PEM_BEGIN)) && (end = strstr(at, PEM_END)); at = end) {
                struct file one = {"caBundle"};
                buffer_append(&one.content, at, (size_t)(end - at) + strlen(PEM_END));
                if (!strstr(known, buffer_text(&one.content)) &&
                    certificate_check_authority(&one, &(struct error){""}))
                    set_add(&unknown, text_format("%s\n", buffer_text(&one.content)));
            }
        }
    }
    return text_join(&unknown.values, "");
}

/* Replicas may be serving a certificate that the Secret does not hold: Helm's, or one from before
 * it was deleted or restored. So its authority stays trusted until they have had time to load the
 * Secret's pair. With no such pair, nothing says when that will be, and it stays until the first
 * renewal. */
static bool adopt(struct state *state, const char *authorities)
{
    struct pass *pass = state->pass;

    /* Or else a second writer dropped it between our reads. */
    for (int i = 0; i < CONFIGURATIONS; i++) {
        struct kube_target target = configuration_target(pass->settings, i);
        const json_t *now = kube_get(pass->kube, &target, &pass->error);
        if (!json_equal(member(now, "webhooks"), member(state->configurations[i], "webhooks")))
            return true;
    }
    secret_set(state, PREVIOUS_KEY,
               text_format("%s%s", secret_get(state, PREVIOUS_KEY), authorities));
    return write_secret(state,
                        state->current.usable && !state->next.usable ? pass->settings->overlap : 0,
                        "authority of an earlier certificate kept for now");
}

/* Returns whether that changed the configuration. */
static bool set_bundles(const struct state *state, json_t *configuration)
{
    bool is_dropping = !state->next.usable && state->due && state->now >= state->due;
    const char *bundle =
        base64_encode(is_dropping ? state->current.files.authority : known_authorities(state));
    bool changed = false;
    JSON_EACH (webhook, member(configuration, "webhooks")) {
        json_t *client = member(webhook, "clientConfig");
        changed |= !text_is(member_text(client, "caBundle"), bundle);
        member_set_text(client, "caBundle", bundle);
    }
    return changed;
}

static bool put_in_use(struct state *state)
{
    secret_set(state, PREVIOUS_KEY, current_authorities(state));
    set_pair(state, "", state->next.files);
    set_pair(state, NEXT, (struct serving_files){"", "", ""});
    return write_secret(state, state->current.usable ? state->pass->settings->overlap : 0,
                        "certificate put in use");
}

static bool renewal_is_due(const struct state *state)
{
    const struct lifetime *lifetime = &state->current.lifetime;
    return !state->current.usable || member(annotations_of(state->secret), RENEW_ANNOTATION) ||
           state->now >= lifetime->end - (lifetime->end - lifetime->start) / 3;
}

/* Takes the step that is due, and returns whether to look for another. */
static bool step(struct state *state)
{
    struct pass *pass = state->pass;
    const char *unknown = unknown_authorities(state);
    if (*unknown)
        return adopt(state, unknown);
    if (!state->next.usable && renewal_is_due(state))
        return make_next(state);
    for (int i = 0; i < CONFIGURATIONS; i++) {
        if (!set_bundles(state, state->configurations[i]))
            continue;
        if (state->next.usable && state->due)
            return write_secret(state, 0, "next certificate held back: a caBundle has changed");
        struct kube_target target = configuration_target(pass->settings, i);
        return pass_record(
            pass, kube_replace(pass->kube, &target, state->configurations[i], &pass->error),
            "caBundle written", &target);
    }
    if (state->next.usable && !state->due)
        return write_secret(state,
                            state->current.usable ? pass->settings->overlap : FIRST_WAIT_SECONDS,
                            "next certificate trusted");
    if (state->next.usable && !state->current.usable && state->now < state->due)
        return kube_pause(pass->kube, FIRST_WAIT_SECONDS + 1) && put_in_use(state);
    if (state->now < state->due && state->due - state->now < RESYNC_SECONDS)
        pass->next_in = (double)(state->due - state->now);
    if (!state->due || state->now < state->due)
        return false;
    if (state->next.usable)
        return put_in_use(state);
    secret_set(state, PREVIOUS_KEY, "");
    return write_secret(state, 0, "old authority dropped");
}

/* More than a whole rotation takes: past this, something else is writing too. */
#define STEPS_MAX 14

static bool run_pass(struct pass *pass)
{
    struct state state = {pass};
    pass->next_in = RESYNC_SECONDS;
    int steps = 0;
    do {
        if (steps++ == STEPS_MAX)
            return error_set(&pass->error, "something else keeps changing the caBundles");
        if (!read_state(&state))
            return false;
    } while (step(&state));
    if (state.current.usable)
        prometheus_single(&pass->metrics, "gpugate_control_certificate_expiry_timestamp_seconds",
                          "gauge", "When the certificate in the Secret expires.",
                          (double)state.current.lifetime.end);
    return true;
}

static const struct followed *only(struct kube_target object)
{
    object.field_selector = text_format("metadata.name=%s", object.name);
    object.name = NULL;
    object.metadata_only = true;
    return followed_new(object);
}

static struct list follows(const struct task_settings *settings)
{
    struct list targets = {0};
    list_add(&targets, only(secret_target(settings)));
    for (int i = 0; i < CONFIGURATIONS; i++)
        list_add(&targets, only(configuration_target(settings, i)));
    return targets;
}

const struct task task_certificates = {"certificates", run_pass, follows};
