#include "clients/c/keepsakes.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEEPSAKES = 2048, MOST_BYTES = 8192 };

struct tl_keepsake {
    tl_keepsake *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

const void *tl_keep(tl_keepsake **list, const void *bytes, size_t size) {
    int count = 0;
    for (; *list != NULL; list = &(*list)->next, count++) {
        if ((*list)->size == size && memcmp((*list)->bytes, bytes, size) == 0) {
            return (*list)->bytes;
        }
    }
    *list = count < MOST_KEEPSAKES && size <= MOST_BYTES ? malloc(sizeof **list + size) : NULL;
    if (*list == NULL) {
        return NULL;
    }
    (*list)->next = NULL;
    (*list)->size = size;
    return memcpy((*list)->bytes, bytes, size);
}

void tl_free_keepsakes(tl_keepsake *list) {
    while (list != NULL) {
        tl_keepsake *next = list->next;
        free(list);
        list = next;
    }
}
