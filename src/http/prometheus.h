/* Prometheus's text format, written in the running arena. */
#pragma once

#include "base/text.h"
#include "http/exchange.h"

struct prometheus_page {
    void *context;
    struct buffer text;
    const char *name; /* of the metric being written */
};

/* Replies with what write(page) writes, in an arena of its own. */
void prometheus_reply(struct http_exchange *exchange, void (*write)(void *page), void *context);

void prometheus_begin(struct prometheus_page *page, const char *name, const char *type,
                      const char *help);

/* `rest` follows the metric's name: "", or such as `{kind="policy"}`. */
void prometheus_sample(struct prometheus_page *page, const char *rest, double value);

/* A metric that has one sample and no labels. */
void prometheus_single(struct prometheus_page *page, const char *name, const char *type,
                       const char *help, double value);

/* Anyone's text as a label's value: escaped and shortened, without the quotes. */
const char *prometheus_escape(const char *value);
