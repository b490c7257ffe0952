#include "fixtures.h"
#include "k8s/quantity.h"

TEST(quantities_round_up_and_saturate)
{
    static const struct {
        const char *text;
        int64_t value;
    } rows[] = {
        {"0", 0},
        {"1", 1},
        {"+2", 2},
        {" 1 ", 1},
        {"-1", 0},
        {"007", 7},
        {"1.", 1},
        {".5", 1},
        {"1n", 1},
        {"1000m", 1},
        {"1001m", 2},
        {"1.1k", 1100},
        {"1e3", 1000},
        {"1E3", 1000},
        {"10e-1", 1},
        {"1e-1000", 1},
        {"0e999", 0},
        {"1.5Ki", 1536},
        {"2Gi", 2147483648},
        {"1E", 1000000000000000000},
        {"8Ei", INT64_MAX},
        {"1e1000", INT64_MAX},
        {"9007199254740993", 9007199254740993},
    };
    EACH_ROW (rows) {
        int64_t value = quantity_value(json_string(row->text));
        ck_assert_msg(quantity_is_valid(json_string(row->text)), "%s", row->text);
        ck_assert_msg(value == row->value, "%s gave %lld", row->text, (long long)value);
    }
    ck_assert_int_eq(quantity_value(json_integer(3)), 3);
    ck_assert_int_eq(quantity_value(json_real(0.25)), 1);
    ck_assert_int_eq(quantity_value(json_real(1e300)), INT64_MAX);
    ck_assert_int_eq(quantity_value(json_null()), 0);
    ck_assert_int_eq(quantity_add(INT64_MAX, 1), INT64_MAX);
}

TEST(other_text_is_no_quantity)
{
    static const char *const rows[] = {"",
                                       ".",
                                       "one",
                                       "1 1",
                                       "1GB",
                                       "1ki",
                                       "1e",
                                       "1e+",
                                       "1e1.5",
                                       "0x10",
                                       "--1",
                                       "8e-4294967296",
                                       "1e999999999999999999999",
                                       "inf"};
    EACH_ROW (rows)
        ck_assert_msg(!quantity_is_valid(json_string(*row)), "%s", *row);
    ck_assert(!quantity_is_valid(json_true()) && !quantity_is_valid(json_array()));
}
