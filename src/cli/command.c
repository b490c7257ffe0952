#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "policy/files.h"

#define FIRST_LONG_CODE 256
#define HELP_COLUMN 28

static const struct flag flag_filename = {"filename", 'f', "F", "A PATH, as kubectl takes it"};

const char *command_program(void)
{
    return text_is(program_invocation_short_name, "kubectl-gpugate") ? "kubectl gpugate"
                                                                     : "gpugate";
}

enum status command_fail(const struct error *error)
{
    fflush(stdout);
    fprintf(stderr, "gpugate: %s\n", error->text);
    return STATUS_BAD;
}

enum status command_misuse(const struct command *command, const char *format, ...)
{
    struct error error;
    char cause[sizeof error.text / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(&error, "%s (see `%s %s%s--help`)", cause, command_program(),
              command ? command->name : "", command ? " " : "");
    return command_fail(&error);
}

static const char *describe_choices(const struct flag *flag)
{
    struct list choices = list_of(flag->choices);
    return text_join(&choices, ", ");
}

static struct list flags_of(const struct command *command)
{
    struct list flags = {0};
    for (const struct flag *flag = command->flags; flag->name; flag++)
        list_add(&flags, flag);
    if (command->takes_paths)
        list_add(&flags, &flag_filename);
    return flags;
}

static void print_help(const struct command *command, const struct list *flags)
{
    printf("%s\n\nUsage: %s %s %s\n\n%s\nFlags:\n", command->summary, command_program(),
           command->name, command->usage, command->details);
    LIST_EACH (const struct flag, flag, flags) {
        const char *letter = flag->letter ? text_format("-%c,", flag->letter) : "";
        const char *form =
            text_format("%3s --%s %s", letter, flag->name, flag->value ? flag->value : "");
        printf("  %-*s %s%s%s\n", HELP_COLUMN, form, flag->help, flag->choices ? ": " : "",
               flag->choices ? describe_choices(flag) : "");
    }
    printf("  %-*s %s\n", HELP_COLUMN, "-h, --help", "Show this help");
}

static const struct flag *flag_for_code(const struct list *flags, int code)
{
    LIST_EACH (const struct flag, flag, flags)
        if (code == flag->letter || code == FIRST_LONG_CODE + (int)flag_at)
            return flag;
    return NULL;
}

static enum status reject_flag(const struct command *command, const struct list *flags, int code,
                               const char *word)
{
    if (code == ':')
        return command_misuse(command, "%s needs a value", word);
    struct list names = {0};
    LIST_EACH (const struct flag, flag, flags)
        list_add(&names, text_format("--%s", flag->name));
    if (optopt > 0 && optopt < FIRST_LONG_CODE)
        return command_misuse(command, "unknown flag -%c", optopt);
    if (optopt)
        return command_misuse(command, "%s: this flag takes no value", word);
    const char *name = text_copy(word, strcspn(word, "="));
    return command_misuse(command, "unknown flag %s%s", name, text_suggest(name, &names));
}

enum status command_run(const struct command *command, int count, char **words)
{
    struct list flags = flags_of(command);
    struct option *options = arena_alloc((flags.count + 2) * sizeof *options);
    options[flags.count] = (struct option){"help", no_argument, NULL, 'h'};
    struct buffer letters = {0};
    buffer_add(&letters, ":h");
    LIST_EACH (const struct flag, flag, &flags) {
        options[flag_at] =
            (struct option){flag->name, flag->value != NULL, NULL, FIRST_LONG_CODE + (int)flag_at};
        if (flag->letter)
            buffer_format(&letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }

    struct arguments arguments = {command};
    for (int code; (code = getopt_long(count, words, letters.bytes, options, NULL)) != -1;) {
        if (code == 'h') {
            print_help(command, &flags);
            return STATUS_FINE;
        }
        const struct flag *flag = flag_for_code(&flags, code);
        if (!flag)
            return reject_flag(command, &flags, code, words[optind - 1]);
        const char *value = optarg ? optarg : "";
        /* kubectl takes -o=json, of which getopt leaves the sign in the value. */
        if (code == flag->letter && *value == '=' && value != words[optind - 1])
            value++;
        if (flag->value && !*value && !flag->may_be_empty)
            return command_misuse(command, "--%s needs a value", flag->name);
        if (flag->choices && !text_among(value, flag->choices))
            return command_misuse(command, "--%s must be one of %s, not %s", flag->name,
                                  describe_choices(flag), text_quote(value));
        if (flag->schema && !schema_accepts(flag->schema, value))
            return command_misuse(command, "--%s must be %s, not %s", flag->name,
                                  flag->schema->what, text_quote(value));
        list_add(map_list(&arguments.flags, flag->name), value);
        while (flag->takes_more && optind < count && words[optind][0] != '-')
            list_add(map_list(&arguments.flags, flag->name), words[optind++]);
    }
    arguments.paths = flag_values(&arguments, flag_filename.name);
    for (int i = optind; i < count; i++)
        list_add(&arguments.paths, words[i]);
    if (command->takes_paths && !command->paths_optional && arguments.paths.count == 0)
        return command_misuse(command, "no PATH given");
    if (!command->takes_paths && arguments.paths.count > 0)
        return command_misuse(command, "unexpected argument %s", text_quote(words[optind]));
    return command->run(&arguments);
}

struct list flag_values(const struct arguments *arguments, const char *name)
{
    const struct list *values = map_get(&arguments->flags, name);
    return values ? *values : (struct list){0};
}

bool flag_given(const struct arguments *arguments, const char *name)
{
    return flag_values(arguments, name).count > 0;
}

const char *flag_text(const struct arguments *arguments, const char *name, const char *otherwise)
{
    struct list values = flag_values(arguments, name);
    return values.count ? list_at(&values, values.count - 1) : otherwise;
}

bool flag_number(const struct arguments *arguments, const char *name, unsigned least, unsigned most,
                 unsigned *number, struct error *error)
{
    const char *text = flag_text(arguments, name, NULL);
    if (!text)
        return true;
    unsigned long value = strtoul(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || value < least || value > most)
        return error_set(error, "--%s must be a whole number from %u to %u, not %s", name, least,
                         most, text_quote(text));
    *number = (unsigned)value;
    return true;
}

struct list flag_policies(const struct arguments *arguments)
{
    struct list names = flag_values(arguments, "policy");
    if (names.count == 0)
        list_add(&names, DEFAULT_PRESET);
    return names;
}
