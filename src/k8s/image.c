#include "k8s/image.h"

#include "base/arena.h"
#include "base/glob.h"
#include "base/text.h"

#define HUB "docker.io"
#define REFERENCE_MAX 1024 /* twice what a runtime takes */

/* What is absent is "". */
struct image {
    const char *host;
    const char *path;
    const char *tag;
    const char *digest;
};

/* Besides digits and lower case. strspn would build a table for each call. */
static bool holds_only(const char *text, bool upper_case, const char *marks)
{
    while ((*text >= 'a' && *text <= 'z') || (*text >= '0' && *text <= '9') ||
           (upper_case && *text >= 'A' && *text <= 'Z') || (*text && strchr(marks, *text)))
        text++;
    return !*text;
}

/* Ends `text` at the separator, and returns what followed it; NULL if nothing did. */
static const char *cut(char *separator)
{
    if (!separator)
        return "";
    *separator = '\0';
    return separator[1] ? separator + 1 : NULL;
}

/* A first part is a registry if it could be no repository. Upper case is never folded: a runtime
 * would look up another mirror, and other credentials, for it. */
static bool is_host(const char *first)
{
    return !holds_only(first, false, "_-") || text_is(first, "localhost");
}

static bool parse(const char *text, bool is_pattern, struct image *image)
{
    if (strnlen(text, REFERENCE_MAX) == REFERENCE_MAX || (!is_pattern && strchr(text, '*')))
        return false;
    char *name = text_copy(text, strlen(text));
    *image = (struct image){HUB, name, .digest = cut(strchr(name, '@'))};
    char *last = strrchr(name, '/');
    image->tag = cut(strchr(last ? last : name, ':'));
    /* A runtime looks among the IDs of the node's images too, and takes the start of one. */
    if (!last && (text_is(name, "sha256") || !name[strspn(name, "0123456789abcdef")]))
        return false;
    char *slash = strchr(name, '/');
    if (slash && is_host(text_copy(name, (size_t)(slash - name)))) {
        *slash = '\0';
        image->host = text_is(name, "index." HUB) ? HUB : name;
        image->path = slash + 1;
    } else if (!slash && is_pattern && strchr(name, '.') && name[strlen(name) - 1] == '*') {
        *image = (struct image){name, "*", image->tag, image->digest}; /* registry.example* */
        return image->tag && image->digest && holds_only(name, true, ".-*");
    }
    const char *path = image->path;
    if (text_is(image->host, HUB) && !strchr(path, '/') && !(slash && strchr(path, '*')))
        image->path = text_format("library/%s", path);
    return image->tag && image->digest && holds_only(image->host, true, ".:-[]*") &&
           holds_only(path, false, "._-/*") && *path && *path != '/' && *path != '.' &&
           path[strlen(path) - 1] != '/' && !strstr(path, "/.") && !strstr(path, "//") &&
           holds_only(image->tag, true, "._-*") && holds_only(image->digest, true, ":*");
}

const char *image_normalise(const char *reference)
{
    struct image image;
    if (!parse(reference, false, &image))
        return reference;
    return text_format("%s/%s%s%s%s%s", image.host, image.path, *image.tag ? ":" : "", image.tag,
                       *image.digest ? "@" : "", image.digest);
}

const char *image_repository(const char *reference)
{
    struct image image;
    return parse(reference, false, &image) ? text_format("%s/%s", image.host, image.path) : NULL;
}

static bool parts_match(const struct image *pattern, const struct image *image)
{
    if (!glob_match(pattern->host, image->host) || !glob_match(pattern->path, image->path))
        return false;
    if (*pattern->digest)
        return *image->digest && glob_match(pattern->digest, image->digest);
    return !*pattern->tag || text_is(pattern->tag, "*") ||
           (!*image->digest && glob_match(pattern->tag, *image->tag ? image->tag : "latest"));
}

bool image_matches(const json_t *patterns, const char *reference)
{
    struct arena_mark mark = arena_mark();
    struct image wanted, image;
    bool is_sound = parse(reference, false, &image), matches = false;
    for (size_t i = 0; i < json_array_size(patterns) && !matches; i++) {
        const char *pattern = json_string_value(json_array_get(patterns, i));
        matches = text_is(pattern, "*") ||
                  (is_sound && parse(pattern, true, &wanted) && parts_match(&wanted, &image));
    }
    arena_rewind(mark);
    return matches;
}

bool image_pattern_is_valid(const char *pattern)
{
    struct image image;
    return parse(pattern, true, &image);
}
