/* The API server sends gpugate only the namespaces that its webhooks select. Nothing is checked in
 * the others, such as the release's own or those outside a pilot, whatever the policy says. To the
 * commands they are one more document of the policy, which exempts them. */
#pragma once

#include "base/file.h"
#include "policy/policy.h"

/* The document for a webhook's namespaceSelector, or NULL if the policy already exempts all that
 * it leaves out. */
const struct file *unsent_document(const json_t *selector, const struct policy *policy);

/* The policy with that document on top. Accepts NULL for the document. */
const struct policy *unsent_exempt(const struct policy *policy, const struct file *document,
                                   struct error *error);
