/* The serving certificate, and the check of clients' certificates. */
#pragma once

#include <gnutls/abstract.h>
#include <time.h>

#include "base/file.h"

struct certificate {
    const struct file *chain; /* PEM, the server's own first */
    const struct file *key;
    time_t expiry;     /* of the server's own */
    time_t valid_from; /* the time in which every one of the chain is valid */
    time_t valid_until;
};

/* NULL unless GnuTLS can serve the pair, the key fits, and it has not expired. */
const struct certificate *certificate_read(const struct file *chain, const struct file *key,
                                           time_t now, struct error *error);

/* Whether a client could verify the whole chain at `now`, as far as dates go. */
bool certificate_is_valid(const struct certificate *certificate, time_t now, struct error *error);

/* Copies for one handshake, which GnuTLS frees. A reload can then free the original at any time.
 * Returns a GnuTLS status. Needs no arena. */
int certificate_copy(const struct certificate *certificate, gnutls_pcert_st **chain,
                     unsigned *length, gnutls_privkey_t *key);

bool certificate_check_authority(const struct file *authority, struct error *error);

/* Whether the peer showed a client certificate from the authority that the session trusts. */
bool certificate_peer_is_trusted(gnutls_session_t session);
