#include "proto/reports/profile/kernels.h"

#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"
#include <stdlib.h>
#include <sys/random.h>
#include <xxhash.h>

enum { KERNELS_ORDERED_IN_A_STEP = 2048, ALLOCATOR_BYTES = 16 };

static tl_kernel **list_of(const tl_kernel_set *set) {
    return (tl_kernel **)(void *)set->list.data;
}

static bool make_room(tl_kernel_set *set, int64_t bytes, const tl_row *row, tl_reporter *reporter,
                      tl_problem *problem) {
    set->bytes += bytes;
    if (set->bytes > TL_MAX_KERNEL_BYTES) {
        return TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                         "by line {} the profile has {} distinct launches, which fill the {} MiB "
                         "that a report may take; cut the file before that line",
                         tl_line_in_file(reporter, row->line), set->count,
                         TL_MAX_KERNEL_BYTES >> 20);
    }
    return tl_hold_for_report(reporter, bytes, problem) &&
           (tl_reserve(&set->list, sizeof(void *)) || tl_refuse_for_memory(problem));
}

static tl_kernel *add_kernel(tl_kernel_set *set, const tl_row *row, tl_reporter *reporter,
                             tl_problem *problem) {
    size_t size = sizeof(tl_kernel) + set->key.size;
    if (!make_room(set, (int64_t)(size + ALLOCATOR_BYTES + 2 * sizeof(void *)), row, reporter,
                   problem)) {
        return NULL;
    }
    tl_kernel *kernel = calloc(1, size);
    if (kernel == NULL) {
        tl_refuse_for_memory(problem);
        return NULL;
    }
    memcpy(kernel->text, set->key.data, set->key.size);
    kernel->text_size = (uint32_t)set->key.size;
    kernel->first_line = row->line;
    kernel->is_aligned = row->is_aligned;
    int inputs = tl_count_recorded_tensors(tl_input_cells(kernel));
    int outputs = tl_count_recorded_tensors(tl_output_cells(kernel));
    kernel->is_damaged = !row->is_aligned || inputs < 0 || outputs < 0;
    kernel->has_tensors = !kernel->is_damaged && inputs + outputs > 0;
    list_of(set)[set->count++] = kernel;
    set->list.size += sizeof(void *);
    return kernel;
}

static tl_kernel *find_kernel(tl_kernel_set *set, const tl_row *row, tl_reporter *reporter,
                              tl_problem *problem) {
    const tl_buffer *key = &set->key;
    if (set->count == 0 && getrandom(&set->seed, sizeof set->seed, GRND_NONBLOCK) < 0) {
        set->seed = (uintptr_t)set;
    }
    uint64_t hash = XXH3_64bits_withSeed(key->data, key->size, set->seed);
    tl_kernel **bucket = &set->buckets[(hash >> 32) % TL_KERNEL_BUCKETS];
    for (tl_kernel *each = *bucket; each != NULL; each = each->next) {
        if (each->hash == (uint32_t)hash && each->text_size == key->size &&
            each->is_aligned == row->is_aligned && memcmp(each->text, key->data, key->size) == 0) {
            return each;
        }
    }
    tl_kernel *kernel = add_kernel(set, row, reporter, problem);
    if (kernel != NULL) {
        kernel->hash = (uint32_t)hash;
        kernel->next = *bucket;
        *bucket = kernel;
    }
    return kernel;
}

static void count_block_dim(tl_kernel *kernel, int64_t block_dim) {
    for (int i = 0; i < TL_KEPT_BLOCK_DIMS && block_dim >= 0; i++) {
        if (kernel->block_dims[i].launches == 0 || kernel->block_dims[i].value == block_dim) {
            kernel->block_dims[i].value = (int32_t)block_dim;
            kernel->block_dims[i].launches++;
            return;
        }
    }
}

tl_kernel *tl_count_launch(tl_kernel_set *set, const tl_row *row, tl_reporter *reporter,
                           tl_problem *problem) {
    set->key.size = 0;
    for (int column = 0; column < TL_CORE_COLUMN; column++) {
        tl_put_bytes(&set->key, row->cells[column].data, row->cells[column].size + 1);
    }
    if (set->key.failed) {
        tl_refuse_for_memory(problem);
        return NULL;
    }
    tl_kernel *kernel = find_kernel(set, row, reporter, problem);
    if (kernel == NULL) {
        return NULL;
    }
    kernel->count++;
    if (row->is_aligned) { /* else the numbers may be those of other columns */
        kernel->time_us += row->duration;
        count_block_dim(kernel, row->block_dim);
        kernel->has_hf32 |= tl_same_name(row->cells[TL_HF32_COLUMN].data, "YES");
        kernel->has_no_hf32 |= tl_same_name(row->cells[TL_HF32_COLUMN].data, "NO");
    }
    return kernel;
}

int64_t tl_usual_block_dim(const tl_kernel *kernel) {
    int usual = 0;
    for (int i = 1; i < TL_KEPT_BLOCK_DIMS; i++) {
        usual = kernel->block_dims[i].launches > kernel->block_dims[usual].launches ? i : usual;
    }
    return kernel->block_dims[usual].launches > 0 ? kernel->block_dims[usual].value : -1;
}

int64_t tl_launches_with_block_dim(const tl_kernel *kernel, int64_t block_dim) {
    int64_t launches = 0;
    for (int i = 0; i < TL_KEPT_BLOCK_DIMS; i++) {
        launches += kernel->block_dims[i].value == block_dim ? kernel->block_dims[i].launches : 0;
    }
    return launches;
}

/* ---- A heap, since qsort cannot stop for the daemon's other clients ---- */

static bool comes_before(const tl_kernel *a, const tl_kernel *b) {
    return a->time_us != b->time_us ? a->time_us > b->time_us : a->first_line < b->first_line;
}

static void swap(tl_kernel **heap, size_t a, size_t b) {
    tl_kernel *kept = heap[a];
    heap[a] = heap[b];
    heap[b] = kept;
}

bool tl_order_kernels(tl_kernel_set *set) {
    tl_kernel **heap = list_of(set);
    for (int i = 0; i < KERNELS_ORDERED_IN_A_STEP && set->ordered < set->count; i++) {
        for (size_t at = set->ordered++; at > 0 && comes_before(heap[at], heap[(at - 1) / 2]);
             at = (at - 1) / 2) {
            swap(heap, at, (at - 1) / 2);
        }
    }
    return set->ordered < set->count;
}

const tl_kernel *tl_next_kernel(tl_kernel_set *set) {
    tl_kernel **heap = list_of(set);
    if (set->ordered == 0) {
        return NULL;
    }
    size_t size = --set->ordered;
    swap(heap, 0, size);
    for (size_t at = 0, child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[at])) {
            break;
        }
        swap(heap, at, child);
    }
    return heap[size];
}

void tl_free_kernels(tl_kernel_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        free(list_of(set)[i]);
    }
    tl_free_buffer(&set->list);
    tl_free_buffer(&set->key);
}
