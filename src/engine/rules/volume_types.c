/* Storage that a pod names by its address, such as an NFS export, is not the cluster's to check. */
#include "engine/rules/rule.h"

#define ALLOWED                                                                                  \
    "configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected " \
    "or secret"

/* With the name, and the type that Baseline reports. */
static const char *const passed[] = {
    "name", "projected", "emptyDir", "configMap", "secret",      "persistentVolumeClaim",
    "csi",  "ephemeral", "image",    "hostPath",  "downwardAPI", NULL,
};

static void check(struct inspection *inspection)
{
    JSON_EACH (volume, member(inspection->pod->spec, "volumes"))
        KEY_EACH(type, volume)
    if (!text_among(type, passed) && member(volume, type))
        rule_report(
            inspection, NULL,
            text_format("spec.volumes[%zu].%s", volume_at, text_escape(type, TEXT_SHOWN_MAX)), type,
            text_format("has volume %s of type %s", text_quote(member_text(volume, "name")),
                        text_quote(type)));
}

const struct rule rule_volume_types = {
    .check_pod = check, .includes = RULE_BIT(RULE_HOST_PATH), .remedy = "Use " ALLOWED};
