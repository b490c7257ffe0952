/* Base64 of text, in the running arena. */
#pragma once

const char *base64_encode(const char *text);

/* NULL if it is not base64. White space is passed over, and a NUL becomes TEXT_NUL. */
const char *base64_decode(const char *encoded);
