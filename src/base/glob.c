#include "base/glob.h"

#include <string.h>

#include "base/arena.h"

/* Takes each literal piece at its first place in the text, so nothing is ever tried twice. */
static bool match_span(const char *pattern, const char *pattern_end, const char *text,
                       const char *text_end)
{
    for (bool first = true;; first = false) {
        const char *star = memchr(pattern, '*', (size_t)(pattern_end - pattern));
        size_t piece = (size_t)((star ? star : pattern_end) - pattern);
        size_t left = (size_t)(text_end - text);
        if (piece > left)
            return false;
        if (!star)
            return (!first || piece == left) && memcmp(text_end - piece, pattern, piece) == 0;
        if (!first && piece > 0 && left > GLOB_SEARCH_MAX)
            return false;
        const char *found = memmem(text, first ? piece : left, pattern, piece);
        if (!found)
            return false;
        text = found + piece;
        pattern = star + 1;
    }
}

bool glob_match(const char *pattern, const char *text)
{
    while (*pattern && *pattern != '*' && *pattern == *text)
        pattern++, text++;
    if (*pattern != '*')
        return *pattern == *text;
    return !pattern[1] || match_span(pattern, strchr(pattern, '\0'), text, strchr(text, '\0'));
}

bool glob_match_any(const struct list *patterns, const char *text)
{
    LIST_EACH (const char, pattern, patterns)
        if (glob_match(pattern, text))
            return true;
    return false;
}

bool glob_overlap(const char *a, const char *b)
{
    if (!strchr(a, '*'))
        return glob_match(b, a);
    if (!strchr(b, '*'))
        return glob_match(a, b);
    /* The stars absorb whatever lies between, so only the two ends can disagree. */
    for (size_t i = 0; a[i] != '*' && b[i] != '*'; i++)
        if (a[i] != b[i])
            return false;
    a = strchr(a, '\0');
    b = strchr(b, '\0');
    while (*--a != '*' && *--b != '*')
        if (*a != *b)
            return false;
    return true;
}

const char *path_clean(const char *path)
{
    char *clean = arena_alloc(strlen(path) + 2);
    size_t root = *path == '/';
    size_t length = root;
    size_t floor = root; /* `..` cannot remove what comes before this */
    clean[0] = '/';
    while (*path) {
        size_t size = strcspn(path, "/");
        bool up = size == 2 && path[0] == '.' && path[1] == '.';
        bool here = size == 0 || (size == 1 && path[0] == '.');
        if (up && length > floor) {
            while (length > floor && clean[--length] != '/')
                continue;
        } else if (!here && !(up && root)) {
            if (length > root)
                clean[length++] = '/';
            memcpy(clean + length, path, size);
            length += size;
            floor = up ? length : floor;
        }
        path += size + (path[size] == '/');
    }
    if (length == 0)
        clean[length++] = '.';
    clean[length] = '\0';
    return clean;
}

bool path_covers(const char *pattern, const char *path)
{
    if (*pattern != '/' || *path != '/')
        return false;
    if (!pattern[1])
        return true;
    while (*pattern) {
        if (!path[0] || !path[1])
            return false;
        const char *pattern_end = strchrnul(pattern + 1, '/');
        const char *path_end = strchrnul(path + 1, '/');
        if (!match_span(pattern + 1, pattern_end, path + 1, path_end))
            return false;
        pattern = pattern_end;
        path = path_end;
    }
    return true;
}
