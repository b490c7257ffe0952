/* Runs libmicrohttpd on a listener. */
#ifndef GPUGATE_WEBHOOK_PORT_H
#define GPUGATE_WEBHOOK_PORT_H

#include "webhook/state.h"

/* Past these, the connection that was used least recently is closed to make room. */
#define HTTPS_CONNECTIONS_MAX 1200
#define PLAIN_CONNECTIONS_MAX 64

/* Set `server`, `secure` and `listener` first. Only one port may be secure. */
bool port_start(struct port *port, unsigned threads, struct error *error);

/* These do nothing for a port that was not started. */
void port_sweep(struct port *port, unsigned interval_ms);
void port_stop(struct port *port);

#endif
