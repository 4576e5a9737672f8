/*
 * The search of a cache listing. An entry matches if it has each word, in any order and letter
 * case, in its signature, its strategy or its findings. Words are taken as people read them in a
 * listing or type them: without ":ND", with a float as a number, and with any spelling of a dtype.
 */
#ifndef SERVER_CACHE_SEARCH_H
#define SERVER_CACHE_SEARCH_H

#include "server/cache/summary.h"

/* Each word is a pass over each signature. The longest signature has about half as many. */
enum { MOST_SEARCH_WORDS = 100 };

/* Starts zeroed, and then matches everything. */
typedef struct {
    tl_buffer words;
} cache_search;

/* `text` must outlast the search. False for too many words or no memory. */
bool search_read(const char *text, cache_search *search, tl_problem *problem);

bool search_matches(const cache_search *search, tl_span signature, const answer_summary *summary);

void search_free(cache_search *search);

#endif
