/* A command of the program, and the arguments it is given. Each command has a file of its own. */
#pragma once

#include "base/text.h"
#include "codec/schema.h"
#include "policy/policy.h"

enum status {
    STATUS_FINE,
    STATUS_REFUSED, /* or a test failed */
    STATUS_BAD,     /* usage, policy or input */
};

struct flag {
    const char *name;
    char letter;       /* 0 for none */
    const char *value; /* what --help calls it; NULL for a switch */
    const char *help;
    const char *const *choices;  /* if only these are valid; ends with NULL */
    const struct schema *schema; /* if the value must fit this text schema */
    bool takes_more;             /* the words after its value are values too */
    bool may_be_empty;
};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FLAG_POLICY                                                                 \
    {                                                                               \
        "policy", 'p', "P",                                                         \
            "A preset or a file; repeat to lay one over another (default: default)" \
    }

#define FLAG_EXCLUDE                                                                   \
    {                                                                                  \
        "exclude", 0, "GLOB", "Skip the files and folders that match; may be repeated" \
    }

struct arguments {
    const struct command *command;
    struct map flags; /* a list of values for each name */
    struct list paths;
};

struct command {
    const char *name;
    const char *usage;
    const char *summary;
    const char *details;
    const struct flag *flags; /* ends with one that has no name */
    bool takes_paths;         /* as words, or with -f */
    bool paths_optional;
    enum status (*run)(const struct arguments *arguments);
};

extern const struct command command_serve, command_certs, command_check, command_policy,
    command_lint, command_test, command_suggest, command_audit, command_control, command_diff,
    command_preflight, command_usage, command_describe;

/* "kubectl gpugate" when run as kubectl's plugin, and else "gpugate". */
const char *command_program(void);

/* Parses the words after the command's name, then runs it or prints its help. */
enum status command_run(const struct command *command, int count, char **words);

/* Each value of a flag that was given, in order. */
struct list flag_values(const struct arguments *arguments, const char *name);
bool flag_given(const struct arguments *arguments, const char *name);

/* The last value, or `otherwise`. */
const char *flag_text(const struct arguments *arguments, const char *name, const char *otherwise);

/* Leaves `number` alone if the flag was not given. */
bool flag_number(const struct arguments *arguments, const char *name, unsigned least, unsigned most,
                 unsigned *number, struct error *error);

/* The values of --policy, or the default preset. */
struct list flag_policies(const struct arguments *arguments);

/* Both print one line on standard error, and return STATUS_BAD. */
enum status command_fail(const struct error *error);
enum status command_misuse(const struct command *command, const char *format, ...)
    PRINTF_LIKE(2, 3);
