/* Thompson's construction: the pattern becomes a graph, whose paths are all followed at once. */
#include "codec/pattern.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/list.h"

struct state {
    const char *atom; /* what it takes from the text, as the pattern spells it; NULL for nothing */
    struct state *next;
    struct state *other; /* a second way on, if it takes nothing */
    const char *reached; /* the last place in the text at which a path came here */
};

/* A part of the graph. `last` takes nothing and leads nowhere yet. */
struct part {
    struct state *first;
    struct state *last;
};

static struct state *state_new(const char *atom, struct state *next, struct state *other)
{
    struct state *state = ARENA_NEW(struct state);
    *state = (struct state){atom, next, other};
    return state;
}

static struct part join(struct part a, struct part b)
{
    a.last->next = b.first;
    return (struct part){a.first, b.last};
}

static struct part read_choice(const char **pattern);

static struct part read_atom(const char **pattern)
{
    const char *atom = (*pattern)++;
    if (*atom == '(') {
        struct part group = read_choice(pattern);
        ++*pattern;
        return group;
    }
    *pattern = *atom == '[' ? strchr(atom, ']') + 1 : *pattern + (*atom == '\\');
    struct state *last = state_new(NULL, NULL, NULL);
    return (struct part){state_new(atom, last, NULL), last};
}

static struct part read_repeat(const char **pattern)
{
    const char *start = *pattern;
    struct part part = read_atom(pattern);
    char mark = **pattern;
    if (mark == '{') {
        for (long times = strtol(*pattern + 1, NULL, 10); times > 1; times--)
            part = join(part, read_atom(&(const char *){start}));
        *pattern = strchr(*pattern, '}') + 1;
    } else if (mark == '?' || mark == '*' || mark == '+') {
        ++*pattern;
        struct state *last = state_new(NULL, NULL, NULL);
        struct state *fork = state_new(NULL, part.first, last);
        part.last->next = mark == '?' ? last : fork;
        part = (struct part){mark == '+' ? part.first : fork, last};
    }
    return part;
}

static struct part read_choice(const char **pattern)
{
    struct state *empty = state_new(NULL, NULL, NULL);
    struct part part = {empty, empty};
    while (**pattern && **pattern != '|' && **pattern != ')')
        part = join(part, read_repeat(pattern));
    if (**pattern != '|')
        return part;
    ++*pattern;
    struct part rest = read_choice(pattern);
    part.last->next = rest.last;
    return (struct part){state_new(NULL, part.first, rest.first), rest.last};
}

static bool atom_takes(const char *atom, char byte)
{
    if (*atom != '[')
        return *atom == '.' || atom[*atom == '\\'] == byte;
    for (atom++; *atom != ']'; atom++) {
        char low = *atom;
        if (atom[1] == '-' && atom[2] != ']')
            atom += 2;
        if (byte >= low && byte <= *atom)
            return true;
    }
    return false;
}

/* Adds to `waiting` each state that can take the byte at `text`. */
static void reach(struct state *state, const char *text, struct list *waiting)
{
    if (!state || state->reached == text)
        return;
    state->reached = text;
    if (state->atom && *state->atom != '$') {
        list_add(waiting, state);
    } else if (!state->atom || !*text) {
        reach(state->next, text, waiting);
        reach(state->other, text, waiting);
    }
}

bool pattern_matches(const char *pattern, const char *text)
{
    struct arena_mark mark = arena_mark();
    struct part whole = read_choice(&(const char *){pattern + 1});
    struct list waiting = {0};
    struct list spare = {0};
    reach(whole.first, text, &waiting);
    for (; *text && waiting.count > 0 && !whole.last->reached; text++) {
        struct list before = waiting;
        waiting = (struct list){spare.items, 0, spare.capacity};
        LIST_EACH (const struct state, state, &before)
            if (atom_takes(state->atom, *text))
                reach(state->next, text + 1, &waiting);
        spare = before;
    }
    bool matches = whole.last->reached != NULL;
    arena_rewind(mark);
    return matches;
}
