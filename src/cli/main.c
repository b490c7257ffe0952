#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "cli/command.h"
#include "policy/presets.h"

#define COMMAND_MEMORY_MAX (1024 * MIB)

static const struct command *const commands[] = {
    &command_check,    &command_diff,
    &command_audit,    &command_usage,
    &command_describe, &command_suggest,
    &command_lint,     &command_test,
    &command_policy,   &command_serve,
    &command_control,  &command_preflight,
    &command_certs,    NULL,
};

struct invocation {
    int count;
    char **words;
    enum status status;
};

static void print_help(FILE *stream)
{
    fprintf(
        stream,
        "gpugate gives Kubernetes GPU pods what they need, and refuses privilege that no admin\n"
        "granted.\n\nUsage: %s COMMAND [FLAG]...\n\nCommands:\n",
        command_program());
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\nPresets:", stream);
    for (const struct preset *preset = presets; preset->name; preset++)
        fprintf(stream, " %s", preset->name);
    fprintf(
        stream,
        "\n\nExit status: 0 fine; 1 something is refused or a test fails; 2 bad usage, policy or "
        "input.\nSee also `%s COMMAND --help` and `%s --version`.\n",
        command_program(), command_program());
}

static enum status dispatch(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return STATUS_BAD;
    }
    if (text_is(words[1], "--version") || text_is(words[1], "version")) {
        puts("gpugate " GPUGATE_VERSION);
        return STATUS_FINE;
    }
    bool wants_help = text_among(words[1], CHOICES("--help", "-h", "help"));
    if (wants_help && count == 2) {
        print_help(stdout);
        return STATUS_FINE;
    }
    const char *name = words[wants_help ? 2 : 1];
    struct list names = {0};
    for (const struct command *const *command = commands; *command; command++) {
        if (text_is(name, (*command)->name))
            return wants_help ? command_run(*command, 2, (char *[]){words[2], "--help", NULL})
                              : command_run(*command, count - 1, words + 1);
        list_add(&names, (*command)->name);
    }
    return command_misuse(NULL, "unknown command %s%s", text_quote(name),
                          text_suggest(name, &names));
}

static void run(void *context)
{
    struct invocation *invocation = context;
    invocation->status = dispatch(invocation->count, invocation->words);
}

int main(int count, char **words)
{
    struct invocation invocation = {count, words, STATUS_BAD};
    struct arena arena = {.limit = COMMAND_MEMORY_MAX};
    arena_setup();
    if (arena_run(&arena, run, &invocation) != ARENA_OK)
        fputs("gpugate: out of memory\n", stderr);
    arena_release(&arena);

    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "gpugate: cannot write the output%s%s\n", errno ? ": " : "",
                errno ? strerror(errno) : "");
        return STATUS_BAD;
    }
    return (int)invocation.status;
}
