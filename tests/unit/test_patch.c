#include "fixtures.h"

static const struct place *root_of(json_t *json)
{
    struct place *root = ARENA_NEW(struct place);
    *root = (struct place){.key = "/t", .json = json};
    return root;
}

TEST(what_goes_into_a_new_list_or_map_needs_no_operation_of_its_own)
{
    json_t *json = value_of("{own: [a], gone: null}");
    const struct place *root = root_of(json);
    const struct place *list = place_member(place_member(root, "gone"), "a/b~");
    struct patch patch = {0};
    patch_append(&patch, list, json_integer(2));
    patch_insert(&patch, list, 0, json_integer(1));
    patch_append(&patch, place_member(root, "own"), json_string("b"));
    ASSERT_VALUE(json, "{own: [a, b], gone: {a/b~: [1, 2]}}");
    ASSERT_VALUE(patch_to_json(&patch), "[{op: add, path: /t/gone, value: {a/b~: [1, 2]}}, "
                                        "{op: add, path: /t/own/-, value: b}]");
    ASSERT_TEXT(((const struct change *)list_at(&patch.changes, 3))->pointer, "/t/gone/a~1b~0/0");
}

TEST(nothing_is_made_for_a_change_that_is_not)
{
    json_t *json = value_of("{a: {b: c}}");
    const struct place *root = root_of(json);
    struct patch patch = {0};
    ck_assert(!patch_remove(&patch, place_member(root, "absent"), "b"));
    ck_assert(!patch_set_text(&patch, place_member(root, "a"), "b", "c"));
    patch_fill(&patch, place_member(root, "a"), value_of("{b: other}"));
    ASSERT_VALUE(json, "{a: {b: c}}");
    ck_assert_uint_eq(patch.changes.count, 0);
}
