/* The build includes this in each file that reads a review. jansson would take a deferred member
 * for a value of no type, and a rule would then see nothing wrong with it. */
#include "codec/json.h"

#undef json_object_foreach
#pragma GCC poison json_object_get json_object_getn json_object_foreach
#pragma GCC poison json_unpack json_unpack_ex json_dumps json_dumpb json_dump_callback
#define json_equal json_same
#define json_to_line(json) json_to_line(json_whole(json))
#define json_deep_copy(json) json_deep_copy(json_whole(json))
