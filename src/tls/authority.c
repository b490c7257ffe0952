#include "tls/authority.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "base/arena.h"

#define CLOCK_SKEW_SECONDS 3600L
#define SERIAL_BITS 127
#define DNS_NAME_MAX 253

struct signing {
    const char *alternative_names;
    int days;
    struct serving_files *files;
    bool succeeded;

    EVP_PKEY *authority_key;
    EVP_PKEY *key;
    X509 *authority;
    X509 *certificate;
    BIO *pem;
};

static bool add_extension(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context;
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, &context, kind, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

static bool set_random_serial(X509 *certificate)
{
    BIGNUM *serial = BN_new();
    bool set = serial && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
               BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));
    BN_free(serial);
    return set;
}

static bool fill(X509 *certificate, X509 *issuer, EVP_PKEY *key, const char *name, int days)
{
    return X509_set_version(certificate, X509_VERSION_3) && set_random_serial(certificate) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -CLOCK_SKEW_SECONDS) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, NULL) &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                      (const unsigned char *)name, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           X509_set_pubkey(certificate, key) &&
           add_extension(certificate, issuer, NID_subject_key_identifier, "hash");
}

static bool make_authority(struct signing *run)
{
    X509 *authority = run->authority;
    return fill(authority, authority, run->authority_key, "gpugate CA", run->days) &&
           add_extension(authority, authority, NID_basic_constraints,
                         "critical,CA:TRUE,pathlen:0") &&
           add_extension(authority, authority, NID_key_usage, "critical,keyCertSign") &&
           X509_sign(authority, run->authority_key, EVP_sha256());
}

static bool make_certificate(struct signing *run)
{
    X509 *leaf = run->certificate;
    X509 *authority = run->authority;
    return fill(leaf, authority, run->key, "gpugate", run->days) &&
           add_extension(leaf, authority, NID_basic_constraints, "critical,CA:FALSE") &&
           add_extension(leaf, authority, NID_key_usage, "critical,digitalSignature") &&
           add_extension(leaf, authority, NID_ext_key_usage, "serverAuth") &&
           add_extension(leaf, authority, NID_authority_key_identifier, "keyid") &&
           add_extension(leaf, authority, NID_subject_alt_name, run->alternative_names) &&
           X509_sign(leaf, run->authority_key, EVP_sha256());
}

static bool take_pem(BIO *pem, const char **text)
{
    char *bytes = NULL;
    long length = BIO_get_mem_data(pem, &bytes);
    *text = text_copy(bytes, (size_t)length);
    return BIO_reset(pem) > 0;
}

static void make_files(void *context)
{
    struct signing *run = context;
    run->authority_key = EVP_EC_gen("P-256");
    run->key = EVP_EC_gen("P-256");
    run->authority = X509_new();
    run->certificate = X509_new();
    run->pem = BIO_new(BIO_s_mem());
    run->succeeded = run->authority_key && run->key && run->authority && run->certificate &&
                     run->pem && make_authority(run) && make_certificate(run) &&
                     PEM_write_bio_X509(run->pem, run->authority) &&
                     take_pem(run->pem, &run->files->authority) &&
                     PEM_write_bio_X509(run->pem, run->certificate) &&
                     take_pem(run->pem, &run->files->certificate) &&
                     PEM_write_bio_PrivateKey(run->pem, run->key, NULL, NULL, 0, NULL, NULL) &&
                     take_pem(run->pem, &run->files->key);
}

static void free_parts(void *context)
{
    struct signing *run = context;
    EVP_PKEY_free(run->authority_key);
    EVP_PKEY_free(run->key);
    X509_free(run->authority);
    X509_free(run->certificate);
    BIO_free(run->pem);
}

static bool is_address(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

static bool is_dns_name(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.";
    name += text_starts(name, "*.") ? strlen("*.") : 0;
    return *name && *name != '.' && !name[strspn(name, allowed)] && !strstr(name, "..") &&
           strlen(name) <= DNS_NAME_MAX;
}

bool authority_make_files(const struct list *dns_names, const struct list *addresses, int days,
                          struct serving_files *files, struct error *error)
{
    struct list names = {0};
    LIST_EACH (const char, name, dns_names) {
        if (is_address(name) || !is_dns_name(name))
            return error_set(error, "%s is not a DNS name%s", text_quote(name),
                             is_address(name) ? "; give it with --ip" : "");
        list_add(&names, text_format("DNS:%s", name));
    }
    LIST_EACH (const char, address, addresses) {
        if (!is_address(address))
            return error_set(error, "%s is not an IP address", text_quote(address));
        list_add(&names, text_format("IP:%s", address));
    }
    struct signing run = {text_join(&names, ","), days, files};
    arena_guard(make_files, free_parts, &run);
    return run.succeeded || error_set(error, "cannot make a certificate: %s",
                                      ERR_error_string(ERR_get_error(), NULL));
}

static X509 *read_certificate(const char *text)
{
    BIO *pem = BIO_new_mem_buf(text, -1);
    X509 *certificate = pem ? PEM_read_bio_X509(pem, NULL, NULL, NULL) : NULL;
    BIO_free(pem);
    return certificate;
}

static time_t seconds_of(const ASN1_TIME *time)
{
    struct tm parts;
    return ASN1_TIME_to_tm(time, &parts) ? timegm(&parts) : 0;
}

bool authority_check_files(const struct serving_files *files, const char *dns_name,
                           struct lifetime *lifetime)
{
    X509 *authority = read_certificate(files->authority);
    X509 *leaf = read_certificate(files->certificate);
    BIO *pem = BIO_new_mem_buf(files->key, -1);
    /* The empty password keeps OpenSSL from asking for one. */
    EVP_PKEY *key = pem ? PEM_read_bio_PrivateKey(pem, NULL, NULL, "") : NULL;
    bool fits = authority && leaf && key && X509_check_private_key(leaf, key) == 1 &&
                X509_verify(leaf, X509_get0_pubkey(authority)) == 1 &&
                X509_check_host(leaf, dns_name, 0, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, NULL) == 1;
    if (fits)
        *lifetime = (struct lifetime){seconds_of(X509_get0_notBefore(leaf)),
                                      seconds_of(X509_get0_notAfter(leaf))};
    EVP_PKEY_free(key);
    BIO_free(pem);
    X509_free(leaf);
    X509_free(authority);
    ERR_clear_error();
    return fits;
}
