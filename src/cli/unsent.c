#include "cli/unsent.h"

#include "codec/yaml_write.h"
#include "engine/load.h"
#include "k8s/selector.h"
#include "policy/schema.h"

static const char *opposite(const char *operator)
{
    static const char *const pairs[] = {"In", "NotIn", "Exists", "DoesNotExist"};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (text_is(pairs[i], operator))
            return pairs[i ^ 1];
    return operator;
}

/* A namespace is left out if it fails any one requirement, so each makes a set of its own. Whoever
 * can set the label does escape, so it is trusted in fact. */
static void add_failing(json_t *sets, json_t *exempt, const char *key, const char *operator,
                        json_t * values)
{
    const char *name = text_format("not-sent-%zu", json_object_size(sets) + 1);
    json_object_set_new(sets, name,
                        json_pack("{s[{sssssO*}]sb}", "matchExpressions", "key", key, "operator",
                                  opposite(operator), "values", values, "labelsTrusted", true));
    json_array_append_new(exempt, json_pack("s+", "@", name));
}

const struct file *unsent_document(const json_t *selector, const struct policy *policy)
{
    json_t *sets = json_object(), *exempt = json_array();
    MEMBER_EACH (key, value, member(selector, "matchLabels"))
        add_failing(sets, exempt, key, "In", json_pack("[O]", value));
    JSON_EACH (requirement, member(selector, "matchExpressions")) {
        const char *key = member_text(requirement, "key");
        const char *test = member_text(requirement, "operator");
        if (!text_is(key, NAME_LABEL) || !text_is(test, "NotIn")) {
            add_failing(sets, exempt, key, test, member(requirement, "values"));
            continue;
        }
        JSON_EACH (name, member(requirement, "values"))
            if (json_is_string(name) && !policy_exempts(policy, json_string_value(name)))
                json_array_append(exempt, name);
    }
    if (json_array_size(exempt) == 0)
        return NULL;
    struct file *file = ARENA_NEW(struct file);
    file->name = "the webhooks' namespaceSelector";
    buffer_add(
        &file->content,
        yaml_block(json_pack("{sssssos{so}}", "apiVersion", POLICY_API_VERSION, "kind", POLICY_KIND,
                             "namespaceSets", sets, "exempt", "namespaces", exempt)));
    return file;
}

const struct policy *unsent_exempt(const struct policy *policy, const struct file *document,
                                   struct error *error)
{
    if (!document)
        return policy;
    struct list documents = {0};
    LIST_EACH (const struct node, each, &policy->documents)
        list_add(&documents, each);
    struct policy *wider = policy_parse_file(document, &documents, error)
                               ? policy_from_documents(&documents, error)
                               : NULL;
    if (wider) {
        wider->folders = policy->folders;
        wider->empty_folders = policy->empty_folders;
    }
    return wider;
}
