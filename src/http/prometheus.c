#include "http/prometheus.h"

#include <string.h>

#define PAGE_MEMORY_MAX (16 * MIB)
#define LABEL_MAX 100 /* bytes */

void prometheus_reply(struct http_exchange *exchange, void (*write)(void *page), void *context)
{
    struct arena arena = {.limit = PAGE_MEMORY_MAX};
    struct prometheus_page page = {context};
    if (arena_run(&arena, write, &page) == ARENA_OK)
        http_reply(exchange, "text/plain; version=0.0.4; charset=utf-8", buffer_text(&page.text));
    else
        http_reject(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
    arena_release(&arena);
}

void prometheus_begin(struct prometheus_page *page, const char *name, const char *type,
                      const char *help)
{
    page->name = name;
    buffer_format(&page->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void prometheus_sample(struct prometheus_page *page, const char *rest, double value)
{
    buffer_format(&page->text, "%s%s %.15g\n", page->name, rest, value);
}

void prometheus_single(struct prometheus_page *page, const char *name, const char *type,
                       const char *help, double value)
{
    prometheus_begin(page, name, type, help);
    prometheus_sample(page, "", value);
}

const char *prometheus_escape(const char *value)
{
    value = text_escape(value, LABEL_MAX);
    char *escaped = arena_alloc(2 * strlen(value) + 1);
    for (char *end = escaped; *value; *end++ = *value++)
        if (*value == '"' || *value == '\\')
            *end++ = '\\';
    return escaped;
}
