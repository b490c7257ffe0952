/* Makes a certificate authority and a serving certificate, for `gpugate certs`. */
#ifndef GPUGATE_TLS_AUTHORITY_H
#define GPUGATE_TLS_AUTHORITY_H

#include "base/text.h"

/* All PEM. The authority's key is thrown away, so nothing else can ever be signed with it. */
struct serving_files {
    const char *authority;
    const char *certificate;
    const char *key;
};

bool authority_make_files(const struct list *dns_names, const struct list *addresses, int days,
                          struct serving_files *files, struct error *error);

#endif
