#include "proto/wire/catalog.h"

#include "core/base/nearest.h"
#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"
#include <stdlib.h>
#include <strings.h>

typedef struct {
    const char *key; /* the name without "Ascend" */
    /* Its name is also that of a family of several chips, so only the exact name finds it. */
    bool needs_exact_name;
    tl_target *target;
    char *fault; /* what is wrong with its platform file, or NULL. A chip with one is refused */
} chip;

struct tl_catalog {
    int count;
    chip *chips; /* in order of key, whatever its letter case */
};

static const char *key_of(const char *name) {
    return tl_skip_prefix(name, "Ascend");
}

static int compare_key(const void *key, const void *entry) {
    return strcasecmp(key, ((const chip *)entry)->key);
}

static int compare_chips(const void *a, const void *b) {
    return compare_key(((const chip *)a)->key, b);
}

static chip *find(const tl_catalog *catalog, const char *name) {
    return catalog->count == 0 ? NULL
                               : bsearch(key_of(name), catalog->chips, (size_t)catalog->count,
                                         sizeof(chip), compare_key);
}

static bool is_in_family(const chip *entry, const char *family) {
    return strcasecmp(key_of(entry->target->platform.family), key_of(family)) == 0;
}

static int count_chips(const tl_catalog *catalog, bool (*test)(const chip *, const char *),
                       const char *name) {
    int count = 0;
    for (int i = 0; i < catalog->count; i++) {
        count += test(&catalog->chips[i], name);
    }
    return count;
}

static void index_chips(tl_catalog *catalog) {
    qsort(catalog->chips, (size_t)catalog->count, sizeof(chip), compare_chips);
    for (int i = 0; i < catalog->count; i++) {
        chip *entry = &catalog->chips[i];
        entry->needs_exact_name =
            count_chips(catalog, is_in_family, entry->target->platform.name) > 1;
    }
}

static bool append(tl_catalog *catalog, const tl_platform *platform) {
    chip *chips = realloc(catalog->chips, (size_t)(catalog->count + 1) * sizeof(chip));
    if (chips == NULL) {
        return false;
    }
    catalog->chips = chips;
    tl_target *target = malloc(sizeof *target);
    if (target == NULL) {
        return false;
    }
    tl_prepare(platform, target);
    chips[catalog->count++] = (chip){.key = key_of(target->platform.name), .target = target};
    return true;
}

tl_catalog *tl_new_catalog(void) {
    tl_catalog *catalog = calloc(1, sizeof *catalog);
    for (int i = 0; catalog != NULL && tl_platform_at(i) != NULL; i++) {
        if (!append(catalog, tl_platform_at(i))) {
            tl_free_catalog(catalog);
            return NULL;
        }
    }
    if (catalog != NULL && catalog->count > 0) {
        index_chips(catalog);
    }
    return catalog;
}

void tl_free_catalog(tl_catalog *catalog) {
    if (catalog == NULL) {
        return;
    }
    for (int i = 0; i < catalog->count; i++) {
        free(catalog->chips[i].target);
        free(catalog->chips[i].fault);
    }
    free(catalog->chips);
    free(catalog);
}

bool tl_add_chip(tl_catalog *catalog, const tl_platform *platform, tl_problem *problem) {
    if (!tl_check_platform(platform, problem)) {
        return false;
    }
    chip *known = find(catalog, platform->name);
    if (known == NULL) {
        if (!append(catalog, platform)) {
            return tl_refuse_for_memory(problem);
        }
    } else if (strcmp(known->target->platform.name, platform->name) == 0) {
        tl_prepare(platform, known->target);
    } else {
        return TL_REFUSE(problem, &tl_bad_platform, tl_at("platform"),
                         "the name {} is another spelling of {}", platform->name,
                         known->target->platform.name);
    }
    index_chips(catalog);
    return true;
}

bool tl_withdraw_chip(tl_catalog *catalog, const char *name, const char *fault) {
    if (strlen(name) >= TL_MAX_NAME) {
        return true; /* no chip has such a name */
    }
    if (find(catalog, name) == NULL) {
        tl_platform placeholder = {0};
        memcpy(placeholder.name, name, strlen(name) + 1);
        if (!append(catalog, &placeholder)) {
            return false;
        }
        index_chips(catalog);
    }
    chip *entry = find(catalog, name);
    free(entry->fault);
    entry->fault = strdup(fault);
    return entry->fault != NULL;
}

const tl_target *tl_chip_at(const tl_catalog *catalog, int index) {
    for (int i = 0; i < catalog->count; i++) {
        if (catalog->chips[i].fault == NULL && index-- == 0) {
            return catalog->chips[i].target;
        }
    }
    return NULL;
}

static const tl_target *target_unless_withdrawn(const chip *entry, tl_problem *problem) {
    if (entry->fault == NULL) {
        return entry->target;
    }
    TL_REFUSE(problem, &tl_bad_platform, tl_at("platform"),
              "the file for {} in --platform-dir could not be loaded: {}",
              tl_show_quoted(entry->target->platform.name), entry->fault);
    return NULL;
}

/* A member of the family of that name, or a chip whose name starts like it. */
static bool may_be_meant(const chip *entry, const char *name) {
    return is_in_family(entry, name) || tl_skip_prefix(entry->key, key_of(name)) != entry->key;
}

/* A product's name does not say which chip of the family it has. NULL for any other name. */
static const char *family_of_product(const char *name) {
    static const struct {
        const char *family;
        const char *products[6]; /* without "Atlas" */
    } FAMILIES[] = {
        {"Ascend910B", {"A2", "800I-A2", "800T-A2", "900-A2"}},
        {"Ascend910_93", {"A3", "910C", "800I-A3", "800T-A3", "900-A3"}},
        {"Ascend310P", {"300I-Duo", "300I-Pro"}},
    };
    const char *bare = tl_skip_prefix(key_of(name), "Atlas");
    for (int i = 0; i < TL_COUNT(FAMILIES); i++) {
        for (const char *const *product = FAMILIES[i].products; *product != NULL; product++) {
            if (tl_same_letters(*product, bare)) {
                return FAMILIES[i].family;
            }
        }
    }
    return NULL;
}

static void add_chips(const tl_catalog *catalog, bool (*test)(const chip *, const char *),
                      const char *name, tl_problem *problem) {
    const char *separator = " ";
    for (int i = 0; i < catalog->count; i++) {
        const chip *entry = &catalog->chips[i];
        if (test(entry, name)) {
            TL_ADD_DETAIL(problem, "{}{}", separator, entry->target->platform.name);
            separator = ", ";
        }
    }
}

static void refuse_product(const tl_catalog *catalog, const char *sent, const char *family,
                           tl_problem *problem) {
    TL_REFUSE(problem, &tl_unknown_platform, tl_at("platform"),
              "{} is a product, whose chips need different plans; give one's exact name:",
              tl_show_quoted(sent));
    add_chips(catalog, is_in_family, family, problem);
}

static void refuse_ambiguous(const tl_catalog *catalog, const char *sent, const char *bare,
                             tl_problem *problem) {
    TL_REFUSE(problem, &tl_unknown_platform, tl_at("platform"),
              "{} may mean several chips, which need different plans; give one's exact name:",
              tl_show_quoted(sent));
    add_chips(catalog, may_be_meant, bare, problem);
    const chip *namesake = find(catalog, bare);
    if (namesake != NULL && !is_in_family(namesake, bare)) {
        TL_ADD_DETAIL(problem, ". The chip named {} belongs to another family, {}",
                      namesake->target->platform.name, namesake->target->platform.family);
    }
}

static void refuse_name(const tl_catalog *catalog, const char *sent, const char *bare,
                        tl_problem *problem) {
    TL_REFUSE(problem, &tl_unknown_platform, tl_at("platform"),
              "there is no chip {} among the {} that /v1/platforms lists", tl_show_quoted(sent),
              catalog->count);
    tl_nearest nearest = {.sent = key_of(bare)};
    for (int i = 0; i < catalog->count; i++) {
        /* The first-generation namesake of a family is hardly ever what was meant. */
        if (!catalog->chips[i].needs_exact_name) {
            tl_offer_name(&nearest, catalog->chips[i].key);
        }
    }
    const chip *best = nearest.best == NULL ? NULL : find(catalog, nearest.best);
    nearest.best = best == NULL ? NULL : best->target->platform.name;
    tl_suggest(&nearest, problem);
}

const tl_target *tl_chip_by_spelling(const tl_catalog *catalog, const char *name,
                                     tl_problem *problem) {
    char bare[2 * TL_MAX_NAME]; /* what is cut to this length is no chip's name */
    const chip *entry = find(catalog, name);
    if (entry == NULL || entry->needs_exact_name) {
        tl_copy_without_blanks(name, bare, sizeof bare);
        entry = find(catalog, bare);
    }
    if (entry != NULL &&
        (!entry->needs_exact_name || strcmp(entry->target->platform.name, name) == 0)) {
        return target_unless_withdrawn(entry, problem);
    }
    const char *family = family_of_product(bare);
    if (family != NULL) {
        refuse_product(catalog, name, family, problem);
    } else if (count_chips(catalog, may_be_meant, bare) > 1) {
        refuse_ambiguous(catalog, name, bare, problem);
    } else {
        refuse_name(catalog, name, bare, problem);
    }
    return NULL;
}
