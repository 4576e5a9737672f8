#include "clients/c/intern.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 2048, MOST_BYTES = 8192 };

struct tl_interned {
    tl_interned *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

const void *tl_intern(tl_interned **list, const void *bytes, size_t size) {
    int count = 0;
    for (; *list != NULL; list = &(*list)->next, count++) {
        if ((*list)->size == size && memcmp((*list)->bytes, bytes, size) == 0) {
            return (*list)->bytes;
        }
    }
    *list = count < MOST_ENTRIES && size <= MOST_BYTES ? malloc(sizeof **list + size) : NULL;
    if (*list == NULL) {
        return NULL;
    }
    (*list)->next = NULL;
    (*list)->size = size;
    return memcpy((*list)->bytes, bytes, size);
}

void tl_free_interned(tl_interned *list) {
    while (list != NULL) {
        tl_interned *next = list->next;
        free(list);
        list = next;
    }
}
