#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "tls/authority.h"

#define DAYS_DEFAULT 365
#define DAYS_MAX 36500

static bool make_folders(const char *folder, struct error *error)
{
    char *path = text_copy(folder, strlen(folder));
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char separator = *end;
        *end = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return error_set(error, "cannot create %s: %s", path, strerror(errno));
        *end = separator;
    }
    return true;
}

/* By renaming, so that the key is never readable by others, even where an older file was. */
static bool write_file(const char *folder, const char *name, const char *text, mode_t mode,
                       struct error *error)
{
    const char *path = text_format("%s/%s", folder, name);
    char *draft = (char *)text_format("%s/.%s.XXXXXX", folder, name);
    int descriptor = mkstemp(draft);
    if (descriptor < 0)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    bool written = dprintf(descriptor, "%s", text) >= 0 && fchmod(descriptor, mode) == 0;
    if (close(descriptor) == 0 && written && rename(draft, path) == 0)
        return true;
    error_set(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

static enum status run(const struct arguments *arguments)
{
    struct list names = flag_values(arguments, "dns");
    struct list addresses = flag_values(arguments, "ip");
    const char *folder = flag_text(arguments, "out", NULL);
    if (names.count + addresses.count == 0 || !folder)
        return command_misuse(arguments->command, "--dns (or --ip) and --out are needed");

    unsigned days = DAYS_DEFAULT;
    struct serving_files files;
    struct error error;
    if (!flag_number(arguments, "days", 1, DAYS_MAX, &days, &error) ||
        !authority_make_files(&names, &addresses, (int)days, &files, &error) ||
        !make_folders(folder, &error) || !write_file(folder, "tls.key", files.key, 0600, &error) ||
        !write_file(folder, "tls.crt", files.certificate, 0644, &error) ||
        !write_file(folder, "ca.crt", files.authority, 0644, &error))
        return command_fail(&error);
    fprintf(stderr, "Wrote ca.crt, tls.crt and tls.key in %s, valid for %u day%s.\n",
            text_quote(folder), days, days == 1 ? "" : "s");
    return STATUS_FINE;
}

const struct command command_certs = {
    .name = "certs",
    .usage = "--dns NAME... [--ip ADDR]... --out DIR",
    .summary = "Make a CA and a serving certificate",
    .details = "Writes ca.crt, tls.crt and tls.key (ECDSA P-256), replacing any that are there.\n"
               "The CA's key is not kept. In a cluster the name is SERVICE.NAMESPACE.svc.\n",
    .flags =
        (const struct flag[]){
            {"dns", 0, "NAME", "Names that the certificate is for", .takes_more = true},
            {"ip", 0, "ADDR", "Addresses that it is for", .takes_more = true},
            {"out", 0, "DIR", "Where to write; made if missing"},
            {"days", 0, "N", "How long it is valid (default: 365)"},
            {0},
        },
    .run = run,
};
