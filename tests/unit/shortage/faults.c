#include "shortage/faults.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* AddressSanitizer allocates while it starts, before instrumented code can run. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))

/* AddressSanitizer's allocator if it is linked, and else glibc's. */
void *asan_malloc(size_t size) __asm__("__interceptor_malloc") __attribute__((weak));
void *asan_calloc(size_t count, size_t size) __asm__("__interceptor_calloc") __attribute__((weak));
void *asan_realloc(void *old, size_t size) __asm__("__interceptor_realloc") __attribute__((weak));
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");

void *real_mmap(void *at, size_t size, int access, int flags, int file,
                off_t offset) __asm__("__real_mmap");
void *wrap_mmap(void *at, size_t size, int access, int flags, int file,
                off_t offset) __asm__("__wrap_mmap");
int real_munmap(void *at, size_t size) __asm__("__real_munmap");
int wrap_munmap(void *at, size_t size) __asm__("__wrap_munmap");

static struct {
    bool armed;
    bool lasting;
    bool struck;
    size_t spared;
    long mappings;
} faults;

void faults_start(size_t spared, bool lasting)
{
    faults.spared = spared;
    faults.lasting = lasting;
    faults.struck = false;
    faults.armed = true;
}

bool faults_stop(void)
{
    faults.armed = false;
    return faults.struck;
}

long faults_mappings(void)
{
    return faults.mappings;
}

EARLY static bool fails(void)
{
    if (!faults.armed)
        return false;
    if (faults.spared > 0) {
        faults.spared--;
        return false;
    }
    faults.struck = true;
    faults.armed = faults.lasting;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
EARLY void *malloc(size_t size)
{
    return fails() ? NULL : (asan_malloc ? asan_malloc : libc_malloc)(size);
}

EARLY void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : (asan_calloc ? asan_calloc : libc_calloc)(count, size);
}

EARLY void *realloc(void *old, size_t size)
{
    return fails() ? NULL : (asan_realloc ? asan_realloc : libc_realloc)(old, size);
}

/* AddressSanitizer's own strdup does not call malloc. */
char *strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void *wrap_mmap(void *at, size_t size, int access, int flags, int file, off_t offset)
{
    void *memory = fails() ? MAP_FAILED : real_mmap(at, size, access, flags, file, offset);
    faults.mappings += memory != MAP_FAILED;
    return memory;
}

int wrap_munmap(void *at, size_t size)
{
    faults.mappings--;
    return real_munmap(at, size);
}
