#include "target.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "codec/yaml_read.h"
#include "engine/load.h"

#define INPUT_MEMORY_MAX (512 * MIB)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static struct arena policy_arena = {.limit = POLICY_MEMORY_MAX};
static struct list policies;

void target_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("FINDING: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void require_printable(const char *text, const char *permitted)
{
    REQUIRE(json_string(text), "a message is not UTF-8: %s", text_escape(text, KIB));
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool control = *at < 0x20 || *at == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
        REQUIRE(!control || strchr(permitted, *at), "a raw control character in: %s",
                text_escape(text, KIB));
    }
}

json_t *target_read_yaml(const char *bytes, size_t length)
{
    struct list documents = {0};
    struct error error;
    if (!yaml_read_all("input", bytes, length, &documents, &error) || documents.count == 0)
        return NULL;
    return node_to_json(list_at(&documents, 0), &error);
}

const struct policy *target_policy(size_t choice)
{
    return list_at(&policies, choice % policies.count);
}

const json_t *target_labels(void)
{
    return json_pack("{ss}", "team", "robots");
}

static void add_policy(struct list names)
{
    struct error error;
    const struct policy *policy = policy_load(&names, &error);
    REQUIRE(policy, "%s", error.text);
    list_add(&policies, policy);
}

static void load_policies(void *unused)
{
    (void)unused;
    struct list stacks =
        text_split("default, openshift multi-tenant, jetson openshift, kops permissive, gke, "
                   "default dra kai hami volcano multi-tenant",
                   ',');
    LIST_EACH (const char, stack, &stacks)
        add_policy(text_split(stack, ' '));
    const char *everything = path_clean(__FILE__ "/../seeds/policy/everything.yaml");
    const char *rails = path_clean(__FILE__ "/../seeds/policy/rails.yaml");
    add_policy(list_of((const char *const[]){everything, NULL}));
    add_policy(list_of((const char *const[]){"default", rails, NULL}));
    add_policy(list_of((const char *const[]){"trial", everything, NULL}));
}

static void release_policies(void)
{
    arena_release(&policy_arena);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    arena_setup();
    REQUIRE(arena_run(&policy_arena, load_policies, NULL) == ARENA_OK, "no memory for policies");
    return atexit(release_policies);
}

struct input {
    const char *bytes;
    size_t length;
    unsigned random;
    const char *variant;
};

static void test(void *context)
{
    const struct input *input = context;
    target_test(input->bytes, input->length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {.limit = INPUT_MEMORY_MAX};
    enum arena_status status = arena_run(&arena, test, &(struct input){(const char *)data, size});
    REQUIRE(status == ARENA_OK, "a small input ran out of memory");
    arena_release(&arena);
    return 0;
}

static void vary(void *context)
{
    struct input *input = context;
    input->variant = target_vary(input->bytes, input->length, &input->random);
}

/* Changed bytes test the parsers, but seldom get past them. Half of the changes keep the form. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct arena arena = {.limit = INPUT_MEMORY_MAX};
    struct input input = {(const char *)data, size, seed};
    if (rand_r(&input.random) % 2)
        arena_run(&arena, vary, &input);
    size_t length = input.variant ? strlen(input.variant) : 0;
    bool usable = length > 0 && length <= max_size;
    if (usable)
        memcpy(data, input.variant, length);
    arena_release(&arena);
    return usable ? length : LLVMFuzzerMutate(data, size, max_size);
}
