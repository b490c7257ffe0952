#include "http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

#define PORT_MAX 65535

static int open_socket(const struct addrinfo *address)
{
    int on = 1;
    int off = 0;
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (address->ai_family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    int failure = errno;
    close(descriptor);
    errno = failure;
    return -1;
}

static bool bind_host(struct listener *listener, const char *host, const char *port,
                      struct error *error)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(host, port, &hints, &found);
    if (failure)
        return error_set(error, "%s", gai_strerror(failure));
    listener->descriptor = open_socket(found);
    failure = errno;
    freeaddrinfo(found);
    return listener->descriptor >= 0 || error_set(error, "%s", strerror(failure));
}

static void name_listener(struct listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t length = sizeof bound;
    char host[96] = "";
    char port[8] = "";
    if (getsockname(listener->descriptor, (struct sockaddr *)&bound, &length) == 0)
        getnameinfo((struct sockaddr *)&bound, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->address, sizeof listener->address,
             bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

bool listener_open(struct listener *listener, const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : "";
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > PORT_MAX)
        return error_set(error, "cannot listen on %s: expected ADDR:PORT, such as 127.0.0.1:8443",
                         text_quote(address));
    size_t brackets = address[0] == '[' && colon[-1] == ']';
    const char *host = text_copy(address + brackets, (size_t)(colon - address) - 2 * brackets);

    bool bound = *host ? bind_host(listener, host, port, error)
                       : bind_host(listener, "::", port, error) ||
                             bind_host(listener, "0.0.0.0", port, error);
    if (!bound)
        return error_prefix(error, "cannot listen on %s: ", address);
    name_listener(listener);
    return true;
}
