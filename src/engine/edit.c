#include "engine/edit.h"

struct place edit_container(const struct edit *edit, const struct container *container)
{
    return place_item(place_member(edit->spec, container->list_key), container->index);
}

struct map *index_by_name(struct index *index, const json_t *list)
{
    if (!index->built)
        JSON_EACH (entry, list)
            map_add(&index->map, member_text(entry, "name"), entry);
    index->built = true;
    return &index->map;
}
