/* What listings and metrics show of an answer, kept small since every cache entry has one. */
#ifndef SERVER_CACHE_SUMMARY_H
#define SERVER_CACHE_SUMMARY_H

#include "proto/wire/request_read.h"

/* A bit for each finding in an operator's schema. */
typedef uint32_t finding_set;

/* The pointers outlive the cache. */
typedef struct {
    const tl_op *op;
    const char *chip;     /* NULL if there is none */
    const char *strategy; /* likewise */
    int32_t block_dim;
    finding_set findings, repaired;
    bool audit_complete, is_repair;
} answer_summary;

answer_summary summarise_answer(const tl_call *call, const tl_plan *plan);

tl_findings list_findings(const tl_op *op, finding_set set);

#endif
