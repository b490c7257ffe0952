/* GnuTLS, not OpenSSL, reads these files: it has to serve them, so it is the one to ask. */
#include "tls/certificate.h"

#include <gnutls/x509.h>
#include <sys/param.h>

#define CHAIN_MAX 16

static gnutls_datum_t datum_of(const struct file *file)
{
    return (gnutls_datum_t){(unsigned char *)buffer_text(&file->content),
                            (unsigned)file->content.length};
}

int certificate_copy(const struct certificate *certificate, gnutls_pcert_st **chain,
                     unsigned *length, gnutls_privkey_t *key)
{
    gnutls_datum_t chain_pem = datum_of(certificate->chain);
    gnutls_datum_t key_pem = datum_of(certificate->key);
    int status = gnutls_privkey_init(key);
    if (status < 0)
        return status;
    *length = CHAIN_MAX;
    *chain = gnutls_calloc(CHAIN_MAX, sizeof **chain);
    status = *chain ? gnutls_privkey_import_x509_raw(*key, &key_pem, GNUTLS_X509_FMT_PEM, NULL, 0)
                    : GNUTLS_E_MEMORY_ERROR;
    if (status >= 0)
        status =
            gnutls_pcert_list_import_x509_raw(*chain, length, &chain_pem, GNUTLS_X509_FMT_PEM, 0);
    if (status < 0) {
        gnutls_free(*chain);
        gnutls_privkey_deinit(*key);
        *key = NULL;
        *length = 0;
    }
    return status;
}

static bool read_dates(struct certificate *dates, unsigned most, struct error *error)
{
    const struct file *file = dates->chain;
    gnutls_datum_t pem = datum_of(file);
    gnutls_x509_crt_t *certificates = NULL;
    unsigned count = 0;
    int status = gnutls_x509_crt_list_import2(&certificates, &count, &pem, GNUTLS_X509_FMT_PEM, 0);
    if (status < 0)
        return error_set(error, "%s: not a PEM certificate: %s", file->name,
                         gnutls_strerror(status));
    dates->valid_until = dates->expiry = gnutls_x509_crt_get_expiration_time(certificates[0]);
    for (unsigned i = 0; i < count; i++) {
        time_t from = gnutls_x509_crt_get_activation_time(certificates[i]);
        time_t until = gnutls_x509_crt_get_expiration_time(certificates[i]);
        dates->valid_from = MAX(dates->valid_from, from);
        dates->valid_until = MIN(dates->valid_until, until);
        gnutls_x509_crt_deinit(certificates[i]);
    }
    gnutls_free(certificates);
    return count <= most || error_set(error, "%s: more than %u certificates", file->name, most);
}

static bool check_key(const struct file *chain, const struct file *key, struct error *error)
{
    gnutls_datum_t chain_pem = datum_of(chain);
    gnutls_datum_t key_pem = datum_of(key);
    gnutls_certificate_credentials_t pair = NULL;
    int status = gnutls_certificate_allocate_credentials(&pair);
    if (status >= 0) {
        status =
            gnutls_certificate_set_x509_key_mem(pair, &chain_pem, &key_pem, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(pair);
    }
    if (status == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
        return error_set(error, "%s: the key does not match the certificate in %s", key->name,
                         chain->name);
    return status >= 0 || error_set(error, "%s: not an unencrypted PEM private key: %s", key->name,
                                    gnutls_strerror(status));
}

static bool fail_on_date(const struct file *chain, const char *fault, time_t date,
                         struct error *error)
{
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&date, &parts));
    return error_set(error, "%s: %s %s", chain->name, fault, text);
}

const struct certificate *certificate_read(const struct file *chain, const struct file *key,
                                           time_t now, struct error *error)
{
    struct certificate *certificate = ARENA_NEW(struct certificate);
    *certificate = (struct certificate){chain, key};
    if (!read_dates(certificate, CHAIN_MAX, error) || !check_key(chain, key, error))
        return NULL;
    if (certificate->expiry >= now)
        return certificate;
    fail_on_date(chain, "the certificate expired on", certificate->expiry, error);
    return NULL;
}

bool certificate_is_valid(const struct certificate *certificate, time_t now, struct error *error)
{
    if (now > certificate->valid_until)
        return fail_on_date(certificate->chain, "a certificate in it expired on",
                            certificate->valid_until, error);
    return now >= certificate->valid_from ||
           fail_on_date(certificate->chain, "a certificate in it is not valid until",
                        certificate->valid_from, error);
}

bool certificate_check_authority(const struct file *authority, struct error *error)
{
    return read_dates(&(struct certificate){authority}, UINT32_MAX, error);
}

/* libmicrohttpd asks for a client's certificate but serves the client whatever it shows. */
bool certificate_peer_is_trusted(gnutls_session_t session)
{
    gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID,
                                     (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT, 0};
    unsigned faults = 0;
    return gnutls_certificate_verify_peers(session, &purpose, 1, &faults) >= 0 && faults == 0;
}
