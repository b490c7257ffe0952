#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct reading {
    int descriptor;
    struct buffer *content;
    int failure;
};

static void read_all(void *context)
{
    struct reading *reading = context;
    char block[8 * KIB];
    while (reading->content->length <= FILE_SIZE_MAX) {
        ssize_t count = read(reading->descriptor, block, sizeof block);
        if (count <= 0) {
            reading->failure = count < 0 ? errno : 0;
            return;
        }
        buffer_append(reading->content, block, (size_t)count);
    }
}

static void close_file(void *context)
{
    close(((struct reading *)context)->descriptor);
}

const struct file *file_read(const char *path, struct error *error)
{
    struct file *file = ARENA_NEW(struct file);
    file->name = text_format("%s", path);
    struct reading reading = {open(path, O_RDONLY | O_CLOEXEC), &file->content};
    if (reading.descriptor < 0)
        reading.failure = errno;
    else
        arena_guard(read_all, close_file, &reading);
    if (reading.failure)
        error_set(error, "%s: %s", path, strerror(reading.failure));
    else if (file->content.length > FILE_SIZE_MAX)
        error_set(error, "%s: larger than the limit of %zu MiB", path, FILE_SIZE_MAX / MIB);
    else
        return file;
    return NULL;
}
