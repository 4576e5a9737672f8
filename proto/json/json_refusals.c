#include "proto/json/json_refusals.h"

TL_DEFINE_REFUSAL(bad_json, "The body is not JSON");
TL_DEFINE_REFUSAL(overloaded, "The daemon is overloaded");
TL_DEFINE_REFUSAL(too_large, "The request is too large");
