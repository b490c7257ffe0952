/* Base64 of text, in the running arena. */
#ifndef GPUGATE_CODEC_BASE64_H
#define GPUGATE_CODEC_BASE64_H

const char *base64_encode(const char *text);

/* NULL if it is not base64. White space is passed over, and a NUL becomes TEXT_NUL. */
const char *base64_decode(const char *encoded);

#endif
