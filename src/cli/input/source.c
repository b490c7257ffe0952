#include "cli/input/source.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#define LOOKAHEAD_MAX 1000

static size_t read_file(struct source *source, char *bytes, size_t size)
{
    size_t count = fread(bytes, 1, size, source->file);
    if (ferror(source->file))
        source->fault = strerror(errno);
    return count;
}

static size_t convert(struct source *source, char *out, size_t size)
{
    source->raw_length += read_file(source, source->raw + source->raw_length,
                                    sizeof source->raw - source->raw_length);
    char *in = source->raw;
    size_t room = size;
    iconv(source->converter, &in, &source->raw_length, &out, &room);
    memmove(source->raw, in, source->raw_length);
    if (room == size && source->raw_length > 0)
        source->fault = "invalid UTF-16";
    return size - room;
}

static void refill(struct source *source)
{
    source->length -= source->at;
    memmove(source->bytes, source->bytes + source->at, source->length);
    source->at = 0;
    char *out = source->bytes + source->length;
    size_t size = sizeof source->bytes - source->length;
    source->length += source->converts ? convert(source, out, size) : read_file(source, out, size);
}

int source_peek(struct source *source, size_t ahead)
{
    if (ahead > LOOKAHEAD_MAX)
        return EOF;
    if (source->at + ahead >= source->length && !source->fault)
        refill(source);
    return source->at + ahead < source->length ? (unsigned char)source->bytes[source->at + ahead]
                                               : EOF;
}

/* At the start of any line, since `cat` of files from Windows leaves marks in the middle. */
static void skip_byte_order_mark(struct source *source)
{
    if (source_peek(source, 0) == 0xef && source_peek(source, 1) == 0xbb &&
        source_peek(source, 2) == 0xbf)
        source->at += 3;
}

int source_next(struct source *source)
{
    int byte = source_peek(source, 0);
    source->at += byte != EOF;
    if (byte == '\n') {
        source->line++;
        skip_byte_order_mark(source);
    }
    return byte;
}

size_t source_read(struct source *source, char *bytes, size_t size)
{
    if (source_peek(source, 0) == EOF)
        return 0;
    const char *start = source->bytes + source->at;
    size_t count = source->length - source->at < size ? source->length - source->at : size;
    const char *line_end = memchr(start, '\n', count);
    if (line_end)
        count = (size_t)(line_end - start) + 1;
    memcpy(bytes, start, count);
    source->at += count - 1;
    source_next(source);
    return count;
}

/* PowerShell's `>` writes UTF-16. Manifests start with ASCII, so a zero gives it away even without
 * a mark. */
static const char *utf16_encoding(struct source *source)
{
    int first = source_peek(source, 0);
    int second = source_peek(source, 1);
    if ((first == 0xff && second == 0xfe) || (first > 0 && second == 0))
        return "UTF-16LE";
    return (first == 0xfe && second == 0xff) || (first == 0 && second > 0) ? "UTF-16BE" : NULL;
}

void source_open(struct source *source, const char *name, FILE *file)
{
    *source = (struct source){.name = name, .line = 1, .file = file};
    const char *encoding = utf16_encoding(source);
    if (encoding) {
        /* Where iconv has no modules, as in the image, libyaml converts the bytes itself. */
        source->converter = iconv_open("UTF-8", encoding);
        source->converts = (intptr_t)source->converter != -1;
    }
    if (source->converts) {
        memcpy(source->raw, source->bytes, source->length);
        source->raw_length = source->length;
        source->length = 0;
    }
    skip_byte_order_mark(source);
}

void source_close(struct source *source)
{
    if (source->converts)
        iconv_close(source->converter);
}
