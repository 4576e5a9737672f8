#include "proto/api/parameters.h"

#include "proto/wire/problem.h"
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

const char *tl_parameter(const tl_api_call *call, const char *name) {
    const char *value = call->host->parameter(call, name);
    return value == NULL || *value == '\0' ? NULL : value;
}

bool tl_integer_parameter(const tl_api_call *call, const char *name, int64_t most, int64_t *value,
                          tl_problem *problem) {
    const char *text = tl_parameter(call, name);
    if (text == NULL) {
        return true;
    }
    char *end = NULL;
    *value = strtoll(text, &end, 10);
    return (isdigit((unsigned char)*text) && *end == '\0' && *value <= most) ||
           TL_REFUSE(problem, &tl_bad_request, tl_at(NULL),
                     "the parameter {} is {}, but it must be an integer from 0 to {}", name,
                     tl_show_quoted(text), most);
}

bool tl_word_parameter(const tl_api_call *call, const char *name, const char *const *words,
                       int *value, tl_problem *problem) {
    const char *text = tl_parameter(call, name);
    if (text == NULL) {
        return true;
    }
    int count = 0;
    for (; words[count] != NULL; count++) {
        if (strcasecmp(words[count], text) == 0) {
            *value = count;
            return true;
        }
    }
    TL_REFUSE(problem, &tl_bad_request, tl_at(NULL), "the parameter {} is {}, but it must be ",
              name, tl_show_quoted(text));
    for (int i = 0; i < count; i++) {
        TL_ADD_DETAIL(problem, "{}{}", tl_list_separator(i, count), words[i]);
    }
    return false;
}
