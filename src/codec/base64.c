#include "codec/base64.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"

const char *base64_encode(const char *text)
{
    size_t length = strlen(text);
    char *encoded = arena_alloc((length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)text, (int)length);
    return encoded;
}

const char *base64_decode(const char *encoded)
{
    struct buffer bare = {0};
    for (; *encoded; encoded++)
        if (!strchr(" \t\r\n", *encoded))
            buffer_append(&bare, encoded, 1);
    char *decoded = arena_alloc(bare.length + 1);
    int length = EVP_DecodeBlock((unsigned char *)decoded,
                                 (const unsigned char *)buffer_text(&bare), (int)bare.length);
    for (size_t i = bare.length; i > 0 && bare.bytes[i - 1] == '='; i--)
        length--;
    struct buffer text = {0};
    for (int i = 0; i < length; i++)
        buffer_append(&text, decoded[i] ? &decoded[i] : TEXT_NUL,
                      decoded[i] ? 1 : strlen(TEXT_NUL));
    return length < 0 ? NULL : buffer_text(&text);
}
