#pragma once

#include "base/error.h"

struct listener {
    int descriptor;
    char address[128]; /* as bound, with the port that the system chose for port 0 */
};

/* `address` is "HOST:PORT", "[IPV6]:PORT", or ":PORT" for every address of both families. */
bool listener_open(struct listener *listener, const char *address, struct error *error);
