#include "k8s/quantity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define MANTISSA_MAX 64
#define PLAIN_DIGITS_MAX 18 /* always fit an int64_t */
#define EXPONENT_MAX 1000

static const struct {
    const char *name;
    int tens;
    int twos;
} suffixes[] = {
    {"", 0, 0},    {"n", -9, 0},  {"u", -6, 0},  {"m", -3, 0},  {"k", 3, 0},   {"M", 6, 0},
    {"G", 9, 0},   {"T", 12, 0},  {"P", 15, 0},  {"E", 18, 0},  {"Ki", 0, 10}, {"Mi", 0, 20},
    {"Gi", 0, 30}, {"Ti", 0, 40}, {"Pi", 0, 50}, {"Ei", 0, 60},
};

static bool parse_suffix(const char *text, long *tens, int *twos)
{
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        if (text_is(text, suffixes[i].name)) {
            *tens = suffixes[i].tens;
            *twos = suffixes[i].twos;
            return true;
        }
    }
    if (*text != 'e' && *text != 'E')
        return false;
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    *tens = strtol(text + 1, NULL, 10);
    /* Kubernetes wraps an exponent at 32 bits, so to it 8e-4294967296 is 8. */
    return *digits && !digits[strspn(digits, DIGITS)] && *tens >= -EXPONENT_MAX &&
           *tens <= EXPONENT_MAX;
}

static int64_t round_up(long double number)
{
    if (number <= 0)
        return 0;
    if (number >= (long double)INT64_MAX)
        return INT64_MAX;
    int64_t whole = (int64_t)number;
    return whole + (number > (long double)whole);
}

/* With NULL for `value`, only checks the form. */
static bool parse_text(const char *text, long double *value)
{
    size_t plain = strspn(text, DIGITS);
    if (value && plain > 0 && plain <= PLAIN_DIGITS_MAX && !text[plain]) {
        *value = (long double)strtoll(text, NULL, 10);
        return true;
    }
    bool negative = *text == '-';
    text += negative || *text == '+';
    while (text[0] == '0' && text[1] == '0')
        text++;
    const char *end = text;
    size_t digits = strspn(end, DIGITS);
    end += digits;
    if (*end == '.') {
        size_t fraction = strspn(end + 1, DIGITS);
        digits += fraction;
        end += 1 + fraction;
    }
    long tens = 0;
    int twos = 0;
    if (digits == 0 || digits > MANTISSA_MAX || !parse_suffix(end, &tens, &twos))
        return false;
    if (!value)
        return true;
    if (end == text + digits && digits <= PLAIN_DIGITS_MAX && tens == 0) { /* "96Gi" */
        *value = negative
                     ? 0
                     : (long double)strtoll(text, NULL, 10) * (long double)((uint64_t)1 << twos);
        return true;
    }
    /* strtold applies the power of ten exactly, so "1000m" is 1 and not a hair above it. */
    char decimal[MANTISSA_MAX + 32];
    snprintf(decimal, sizeof decimal, "%.*se%ld", (int)(end - text), text, tens);
    *value = negative ? 0 : strtold(decimal, NULL) * (long double)((uint64_t)1 << twos);
    return true;
}

static const char *without_blanks(const char *text)
{
    text += strspn(text, " ");
    size_t length = strcspn(text, " ");
    bool only_blanks_follow = text[length] && !text[length + strspn(text + length, " ")];
    return only_blanks_follow ? text_copy(text, length) : text;
}

static long double number_of(const json_t *quantity)
{
    long double number = json_number_value(quantity);
    if (json_is_string(quantity))
        parse_text(without_blanks(json_string_value(quantity)), &number);
    return number;
}

bool quantity_is_valid(const json_t *quantity)
{
    return json_is_string(quantity)
               ? parse_text(without_blanks(json_string_value(quantity)), NULL)
               : !quantity || json_is_number(quantity) || json_is_null(quantity);
}

int64_t quantity_value(const json_t *quantity)
{
    return round_up(number_of(quantity));
}

/* 0.1 is a hair above a tenth in binary, which must not round it up. */
int64_t quantity_milli(const json_t *quantity)
{
    return round_up(number_of(quantity) * 1000 - 1e-6L);
}

const char *quantity_spell_milli(int64_t milli, bool in_units)
{
    if (milli % 1000)
        return text_format("%lldm", (long long)milli);
    int64_t amount = milli / 1000, least = amount;
    const char *suffix = "";
    for (size_t i = 0; in_units && i < sizeof suffixes / sizeof *suffixes; i++) {
        int64_t unit = quantity_value(json_string(text_format("1%s", suffixes[i].name)));
        if (unit > 1 && amount % unit == 0 && amount / unit < least) {
            least = amount / unit;
            suffix = suffixes[i].name;
        }
    }
    return text_format("%lld%s", (long long)least, suffix);
}

bool quantity_is_whole(const json_t *quantity)
{
    long double number = number_of(quantity);
    return (long double)round_up(number) <= number;
}

int64_t quantity_add(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}
