/* What each HTTP request is answered. */
#ifndef GPUGATE_WEBHOOK_ROUTES_H
#define GPUGATE_WEBHOOK_ROUTES_H

#include <microhttpd.h>

#include "webhook/state.h"

/* libmicrohttpd's access handler, and its notice of a finished request. `port` is a struct port. */
enum MHD_Result routes_handle(void *port, struct MHD_Connection *http, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **exchange);
void routes_finish(void *port, struct MHD_Connection *http, void **exchange,
                   enum MHD_RequestTerminationCode how);

/* NULL if memory was short when it was accepted. */
struct connection *routes_connection(struct MHD_Connection *http);

#endif
