/* Makes a certificate authority and a serving certificate, and checks what it made. */
#pragma once

#include <time.h>

#include "base/text.h"

/* All PEM. The authority's key is thrown away, so nothing else can ever be signed with it. */
struct serving_files {
    const char *authority;
    const char *certificate;
    const char *key;
};

bool authority_make_files(const struct list *dns_names, const struct list *addresses, int days,
                          struct serving_files *files, struct error *error);

struct lifetime {
    time_t start;
    time_t end;
};

/* Whether the certificate is for `dns_name`, is signed by the authority, and fits the key. If so,
 * gives the time in which it is valid. */
bool authority_check_files(const struct serving_files *files, const char *dns_name,
                           struct lifetime *lifetime);
