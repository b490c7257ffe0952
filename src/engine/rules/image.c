/* Whoever chooses the image chooses the code, and the user and variables that it starts with. */
#include "k8s/image.h"
#include "engine/rules/rule.h"

static void check_image(struct inspection *inspection, const struct container *container,
                        const char *reference, size_t volume)
{
    const json_t *allowed = scope_setting(inspection->scope, SETTING_IMAGES);
    if (!allowed || (!*reference && inspection->pod->is_part) || image_matches(allowed, reference))
        return;
    struct violation *violation = rule_report(
        inspection, container,
        container ? "image" : text_format("spec.volumes[%zu].image.reference", volume), reference,
        text_format("%s the image %s, %s", container ? "runs" : "mounts",
                    text_quote(image_normalise(reference)),
                    rule_list_allows(SETTING_IMAGES, allowed)));
    violation->image = reference;
    if (image_repository(reference))
        rule_would_allow(violation, SETTING_IMAGES, NULL, json_string(image_repository(reference)));
}

static void check_container(struct inspection *inspection, const struct container *container)
{
    check_image(inspection, container, container->image, 0);
}

static void check_volumes(struct inspection *inspection)
{
    JSON_EACH (volume, member(inspection->pod->spec, "volumes"))
        if (member(volume, "image"))
            check_image(inspection, NULL, member_text(member(volume, "image"), "reference"),
                        volume_at);
}

const struct rule rule_image = {.check_pod = check_volumes,
                                .check_container = check_container,
                                .needs_setting = true,
                                .remedy = "Use an allowed image"};
