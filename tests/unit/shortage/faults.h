/* Makes one request for memory fail: a malloc, calloc, realloc or strdup anywhere in the process,
 * libraries included, or an mmap of gpugate's own. LeakSanitizer still sees every block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Lets `spared` requests pass, and fails the next. If `lasting`, fails all that follow too. */
void faults_start(size_t spared, bool lasting);

/* Returns whether any request failed. */
bool faults_stop(void);

/* How many of gpugate's mappings are in place, which LeakSanitizer does not track. */
long faults_mappings(void);
