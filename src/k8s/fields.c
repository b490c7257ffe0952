#include "k8s/fields.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/json_scan.h"
#include "k8s/quantity.h"

/* clang-format off */
static const struct field typed[] = {FIELD("type", TEXT), {0}};
static const struct field named[] = {FIELD("name", TEXT), {0}};
static const struct field hosted[] = {FIELD("host", TEXT), {0}};

static const struct field handler[] = {
    FIELD_OF("httpGet", OBJECT, hosted),
    FIELD_OF("tcpSocket", OBJECT, hosted),
    FIELD("terminationGracePeriodSeconds", INTEGER),
    {0},
};

/* The fields of a pod's and of a container's, together. */
static const struct field security_context[] = {
    FIELD("privileged", BOOL),
    FIELD("allowPrivilegeEscalation", BOOL),
    FIELD("runAsNonRoot", BOOL),
    FIELD("runAsUser", INTEGER),
    FIELD("procMount", TEXT),
    FIELD_OF("capabilities", OBJECT, FIELDS(FIELD("add", TEXTS), FIELD("drop", TEXTS))),
    FIELD_OF("appArmorProfile", OBJECT, typed),
    FIELD_OF("seccompProfile", OBJECT, typed),
    FIELD_OF("seLinuxOptions", OBJECT,
             FIELDS(FIELD("type", TEXT), FIELD("user", TEXT), FIELD("role", TEXT))),
    FIELD_OF("windowsOptions", OBJECT, FIELDS(FIELD("hostProcess", BOOL))),
    FIELD_OF("sysctls", OBJECTS, named),
    {0},
};

static const struct field resources[] = {
    FIELD("limits", QUANTITIES),
    FIELD("requests", QUANTITIES),
    FIELD_OF("claims", OBJECTS, named),
    {0},
};

const struct field container_fields[] = {
    FIELD("name", TEXT),
    FIELD("image", TEXT),
    FIELD("restartPolicy", TEXT),
    FIELD_OF("env", OBJECTS, FIELDS(
        FIELD("name", TEXT),
        FIELD("value", TEXT),
        FIELD("valueFrom", OBJECT))),
    FIELD_OF("envFrom", OBJECTS, FIELDS(
        FIELD("prefix", TEXT),
        FIELD_OF("configMapRef", OBJECT, named),
        FIELD_OF("secretRef", OBJECT, named))),
    FIELD_OF("resources", OBJECT, resources),
    FIELD_OF("ports", OBJECTS, FIELDS(
        FIELD("hostPort", INTEGER), FIELD("containerPort", INTEGER))),
    FIELD_OF("volumeMounts", OBJECTS,
             FIELDS(FIELD("name", TEXT), FIELD("mountPath", TEXT), FIELD("readOnly", BOOL))),
    FIELD_OF("volumeDevices", OBJECTS, FIELDS(FIELD("name", TEXT), FIELD("devicePath", TEXT))),
    FIELD_OF("securityContext", OBJECT, security_context),
    FIELD_OF("livenessProbe", OBJECT, handler),
    FIELD_OF("readinessProbe", OBJECT, handler),
    FIELD_OF("startupProbe", OBJECT, handler),
    FIELD_OF("lifecycle", OBJECT,
             FIELDS(FIELD_OF("postStart", OBJECT, handler), FIELD_OF("preStop", OBJECT, handler))),
    {0},
};

static const struct field volume[] = {
    FIELD("name", TEXT),
    FIELD_OF("hostPath", OBJECT, FIELDS(FIELD("path", TEXT), FIELD("type", TEXT))),
    FIELD_OF("emptyDir", OBJECT, FIELDS(FIELD("medium", TEXT))),
    FIELD_OF("image", OBJECT, FIELDS(FIELD("reference", TEXT))),
    {0},
};

static const struct field node_selector_term[] = {
    FIELD_OF("matchExpressions", OBJECTS,
             FIELDS(FIELD("key", TEXT), FIELD("operator", TEXT), FIELD("values", TEXTS))),
    FIELD_OF("matchFields", OBJECTS, FIELDS(FIELD("key", TEXT))),
    {0},
};

static const struct field affinity[] = {
    FIELD_OF("nodeAffinity", OBJECT, FIELDS(
        FIELD_OF("requiredDuringSchedulingIgnoredDuringExecution", OBJECT,
                 FIELDS(FIELD_OF("nodeSelectorTerms", OBJECTS, node_selector_term))))),
    {0},
};

const struct field pod_spec_fields[] = {
    FIELD_OF("initContainers", OBJECTS, container_fields),
    FIELD_OF("containers", OBJECTS, container_fields),
    FIELD_OF("ephemeralContainers", OBJECTS, container_fields),
    FIELD_OF("volumes", OBJECTS, volume),
    FIELD_OF("securityContext", OBJECT, security_context),
    FIELD_OF("tolerations", OBJECTS, FIELDS(
        FIELD("key", TEXT),
        FIELD("operator", TEXT),
        FIELD("value", TEXT),
        FIELD("effect", TEXT),
        FIELD("tolerationSeconds", INTEGER))),
    FIELD("nodeName", TEXT),
    FIELD("nodeSelector", TEXT_MAP),
    FIELD_OF("affinity", OBJECT, affinity),
    FIELD("serviceAccountName", TEXT),
    FIELD("serviceAccount", TEXT),
    FIELD("runtimeClassName", TEXT),
    FIELD_OF("imagePullSecrets", OBJECTS, named),
    FIELD_OF("resourceClaims", OBJECTS, named),
    FIELD_OF("resources", OBJECT, resources),
    FIELD("overhead", QUANTITIES),
    FIELD("activeDeadlineSeconds", INTEGER),
    FIELD("terminationGracePeriodSeconds", INTEGER),
    FIELD("automountServiceAccountToken", BOOL),
    FIELD("schedulerName", TEXT),
    FIELD("priorityClassName", TEXT),
    FIELD("hostNetwork", BOOL),
    FIELD("hostPID", BOOL),
    FIELD("hostIPC", BOOL),
    FIELD_OF("os", OBJECT, named),
    {0},
};

const struct field pod_metadata_fields[] = {
    FIELD("name", TEXT),
    FIELD("generateName", TEXT),
    FIELD("labels", TEXT_MAP),
    FIELD("annotations", TEXT_MAP),
    {0},
};

const struct field pod_fields[] = {
    FIELD_OF("metadata", OBJECT, pod_metadata_fields),
    FIELD_OF("spec", OBJECT, pod_spec_fields),
    {0},
};
/* clang-format on */

/* Says what kind of value was found and never the value, which may be a variable's. */
static bool expect(bool holds, const json_t *value, const char *wanted, struct error *error)
{
    static const char *const found[] = {
        [JSON_OBJECT] = "a map",     [JSON_ARRAY] = "a list",    [JSON_STRING] = "text",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a fraction", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null",
    };
    return holds || error_set(error, " must be %s, not %s", wanted, found[json_typeof(value)]);
}

static bool check_object(const struct field *fields, const json_t *value, struct error *error)
{
    return expect(json_is_object(value), value, "a map", error) &&
           (fields_check(fields, value, error) || error_prefix(error, "."));
}

static bool check_list(const struct field *field, const json_t *value, struct error *error)
{
    if (!expect(json_is_array(value), value, "a list", error))
        return false;
    JSON_EACH (item, value) {
        bool fits = field->type == FIELD_TEXTS ? expect(json_is_string(item), item, "text", error)
                                               : check_object(field->fields, item, error);
        if (!fits)
            return error_prefix(error, "[%zu]", item_at);
    }
    return true;
}

static bool check_entry(const struct field *field, const json_t *entry, struct error *error)
{
    if (field->type == FIELD_TEXT_MAP)
        return expect(json_is_string(entry) || json_is_null(entry), entry, "text", error);
    return quantity_is_valid(entry) ||
           error_set(error, " must be a quantity, such as 1 or 2Gi, not %s",
                     text_escape(json_to_line(entry), TEXT_SHOWN_MAX));
}

static bool check_map(const struct field *field, json_t *value, struct error *error)
{
    if (!expect(json_is_object(value), value, "a map", error))
        return false;
    MEMBER_EACH (key, entry, value)
        if (!check_entry(field, entry, error))
            return error_prefix(error, "[%s]", text_quote(key));
    return true;
}

static bool check_field(const struct field *field, json_t *value, struct error *error)
{
    switch (field->type) {
    case FIELD_TEXT:
        return expect(json_is_string(value), value, "text", error);
    case FIELD_BOOL:
        return expect(json_is_boolean(value), value, "true or false", error);
    case FIELD_INTEGER:
        return expect(json_is_integer(value), value, "a whole number", error);
    case FIELD_TEXTS:
    case FIELD_OBJECTS:
        return check_list(field, value, error);
    case FIELD_TEXT_MAP:
    case FIELD_QUANTITIES:
        return check_map(field, value, error);
    case FIELD_OBJECT:
        return check_object(field->fields, value, error);
    }
    return true;
}

bool fields_check(const struct field *fields, const json_t *object, struct error *error)
{
    /* MEMBER_EACH would parse the members that no table lists. */
    for (void *at = json_object_iter((json_t *)object); at;
         at = json_object_iter_next((json_t *)object, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        const struct field *field = fields_find(fields, key, strlen(key));
        if (field && !json_is_null(value) && !check_field(field, json_resolve(value), error))
            return error_prefix(error, "%s", key);
    }
    return true;
}
