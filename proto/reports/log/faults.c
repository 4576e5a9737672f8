/* A kernel that faults: which fault a line belongs to, and what the runtime's own lines say. */
#include "proto/reports/log/events.h"
#include <ctype.h>

/* Faults are kept for each process, wherever its lines are printed. */
static tl_source_name owner_of_line(const tl_log_events *log) {
    tl_logged_number pid = tl_pid_of_line(log);
    return pid.is_known ? (tl_source_name){TL_PROCESS, pid.value} : log->source;
}

static tl_event *current_fault(const tl_log_events *log) {
    const tl_log_source *owner = tl_known_source(log, owner_of_line(log));
    return owner == NULL ? NULL : owner->fault;
}

/* NULL past a limit. */
static tl_event *begin_fault(tl_log_events *log) {
    tl_log_source *owner = tl_source_named(log, owner_of_line(log));
    bool has_room = owner != NULL && log->fault_count < TL_MAX_LOG_FAULTS;
    tl_event *event = has_room ? tl_allocate_for_log(log, sizeof *event) : NULL;
    if (event != NULL) {
        *event = (tl_event){.kind = TL_KERNEL_FAULT,
                            .line = log->line,
                            .pid = tl_pid_of_line(log),
                            .owner = owner,
                            .fault = tl_allocate_for_log(log, sizeof(tl_fault))};
        log->events[log->event_count++] = event;
        log->fault_count++;
    }
    event = event != NULL && event->fault != NULL ? event : NULL;
    log->is_truncated |= event == NULL;
    if (owner != NULL) {
        owner->fault = event;
    }
    return event;
}

static tl_event *current_or_new_fault(tl_log_events *log) {
    tl_event *event = current_fault(log);
    return event != NULL ? event : begin_fault(log);
}

static bool is_same(tl_logged_number a, tl_logged_number b) {
    return a.is_known && b.is_known && a.value == b.value;
}

/* The fault of this serial number or, if that is unknown, of this stream and task. */
static tl_event *reach_fault(tl_log_events *log, tl_logged_number serial, tl_logged_number stream,
                             tl_logged_number task) {
    tl_log_source *owner = tl_known_source(log, owner_of_line(log));
    for (int i = 0; owner != NULL && i < log->event_count; i++) {
        const tl_fault *fault = log->events[i]->fault;
        if (log->events[i]->owner == owner && fault != NULL &&
            (is_same(fault->serial, serial) ||
             (is_same(fault->stream, stream) && is_same(fault->task, task)))) {
            return owner->fault = log->events[i];
        }
    }
    tl_event *event = current_fault(log);
    if (event == NULL || (serial.is_known ? event->fault->serial : event->fault->task).is_known) {
        event = begin_fault(log);
    }
    if (event != NULL) {
        tl_keep_first_number(&event->fault->serial, serial);
        tl_keep_first_number(&event->fault->stream, stream);
        tl_keep_first_number(&event->fault->task, task);
    }
    return event;
}

/* Launches are asynchronous, so the call that reports a fault is a later and innocent one. */
static void excuse_call(const tl_log_events *log) {
    tl_log_source *source = tl_known_source(log, log->source);
    if (source != NULL && !source->call.has_marker) {
        source->call.is_echo = true;
    }
}

static void add_block(tl_fault *fault, tl_logged_number block) {
    int64_t index = (int64_t)block.value;
    int position = 0;
    while (position < fault->block_count && fault->blocks[position] < index) {
        position++;
    }
    if (!block.is_known || index < 0 || fault->block_count == TL_MAX_LOGGED_BLOCKS ||
        (position < fault->block_count && fault->blocks[position] == index)) {
        return;
    }
    for (int i = fault->block_count++; i > position; i--) {
        fault->blocks[i] = fault->blocks[i - 1];
    }
    fault->blocks[position] = index;
}

static void read_detail(tl_event *event, const char *text) {
    static const char *const ENDS[] = {" fixp_error0", " subErrType:"};
    tl_match match;
    const char *start = tl_find_match(text, "errorStr:", "", &match);
    tl_span reason = tl_whole(start == NULL ? "" : start);
    for (int i = 0; i < TL_COUNT(ENDS); i++) {
        const char *end = memmem(reason.data, reason.size, ENDS[i], strlen(ENDS[i]));
        reason.size = end == NULL ? reason.size : (size_t)(end - reason.data);
    }
    TL_KEEP_FIRST(event->reason, tl_trimmed(reason));
    add_block(event->fault, tl_number_after(text, "blk:"));
}

/* Without "para base" it is an AI CPU's error, which looks alike. */
static bool read_core_line(tl_log_events *log, const char *text) {
    tl_match serial;
    tl_match core;
    tl_match base;
    const char *middle = tl_find_match(text, "serial number is", " %u", &serial);
    if (tl_find_match(tl_find_match(middle, "core id is", " %u", &core), "para base:", " %x",
                      &base) == NULL) {
        return false;
    }
    size_t size = (size_t)(core.start - middle);
    const char *unit = memmem(middle, size, "aivec", strlen("aivec")) != NULL     ? "aivec"
                       : memmem(middle, size, "aicore", strlen("aicore")) != NULL ? "aicore"
                                                                                  : NULL;
    if (unit == NULL) {
        return false;
    }
    excuse_call(log);
    tl_event *event =
        reach_fault(log, serial.numbers[0], (tl_logged_number){0}, (tl_logged_number){0});
    if (event != NULL) {
        event->fault->unit = event->fault->unit != NULL ? event->fault->unit : unit;
        tl_keep_first_number(&event->fault->base, base.numbers[0]);
        read_detail(event, text);
    }
    return true;
}

static bool read_kernel_line(tl_log_events *log, const char *text) {
    tl_match match;
    const char *name = tl_find_match(text, "fault kernel_name=", "", &match);
    if (name == NULL) {
        return false;
    }
    excuse_call(log);
    tl_event *event = reach_fault(log, (tl_logged_number){0}, tl_number_after(text, "stream_id="),
                                  tl_number_after(text, "task_id="));
    if (event != NULL) {
        tl_fault *fault = event->fault;
        tl_keep_first_number(&fault->device, tl_number_after(text, "device_id="));
        tl_keep_first_number(&fault->device, tl_number_after(text, "dev_id="));
        tl_keep_first_number(&fault->kernel_block_dim, tl_number_after(text, "blockDim="));
        TL_KEEP_FIRST(fault->kernel, tl_trimmed(tl_span_until(name, ",")));
    }
    return true;
}

/* The type is the operator, or else "API_N_L0", and then the name is. */
static bool read_node_line(tl_log_events *log, const char *text) {
    tl_match match;
    const char *name = tl_find_match(text, "[AIC_INFO] node_name:", "", &match);
    if (tl_find_match(name, "node_type:", "%w, stream_id:%u, task_id:%u", &match) == NULL) {
        return false;
    }
    tl_event *event = reach_fault(log, (tl_logged_number){0}, match.numbers[0], match.numbers[1]);
    if (event == NULL) {
        return true;
    }
    tl_span type = match.words[0];
    tl_span call = tl_without_suffix(type, "_L0");
    if (call.size < type.size) {
        TL_KEEP_FIRST(event->api, tl_without_counter(call));
        type = tl_without_suffix(tl_span_until(name, ","), "AiCore");
    }
    TL_KEEP_FIRST(event->fault->node_op, type);
    return true;
}

void tl_read_fault_line(tl_log_events *log, const char *text, bool is_cut) {
    if (read_core_line(log, text) || read_kernel_line(log, text) || read_node_line(log, text)) {
        return;
    }
    tl_match launch;
    uint64_t index = 0;
    const char *words = tl_find_arguments(text, &index);
    bool is_launch = tl_find_match(text, "tilingKey =", " %u, print", &launch) != NULL;
    tl_event *event = words != NULL || is_launch ? current_or_new_fault(log) : current_fault(log);
    if (event == NULL) {
        return;
    }
    if (words != NULL) {
        tl_read_arguments_at(event->fault, words, index, is_cut);
    } else if (is_launch) {
        tl_keep_first_number(&event->fault->launch_key, launch.numbers[0]);
        tl_keep_first_number(&event->fault->launch_block_dim, tl_number_after(text, "blockDim="));
    } else if (strstr(text, "The extend info: errcode:") != NULL) {
        read_detail(event, text);
    } else {
        tl_read_dump_line(event->fault, text);
    }
}

/* Empty for a name such as "reshape_and_cache_200000000" or "2_0_11_GatherV2". */
static tl_span op_of_kernel(const char *name) {
    size_t size = 0;
    while (isalnum((unsigned char)name[size])) {
        size++;
    }
    return (tl_span){name, isupper((unsigned char)*name) && name[size] == '_' ? size : 0};
}

static tl_logged_number key_of_kernel(const char *name) {
    tl_span bare = tl_without_suffix(tl_whole(name), "__kernel0");
    bare = tl_without_suffix(tl_without_suffix(bare, "_mix_aic"), "_mix_aiv");
    size_t start = tl_without_counter(bare).size;
    tl_match match = {0};
    if (op_of_kernel(name).size > 0 && start < bare.size) {
        tl_match_at(name + start, "_%u", &match);
    }
    return match.numbers[0];
}

void tl_close_fault(tl_event *event) {
    tl_fault *fault = event->fault;
    TL_KEEP_FIRST(event->op, op_of_kernel(fault->kernel));
    TL_KEEP_FIRST(event->op, op_of_kernel(fault->function));
    TL_KEEP_FIRST(event->op, tl_whole(fault->node_op));
    fault->key = fault->launch_key;
    tl_keep_first_number(&fault->key, fault->dump_key);
    tl_keep_first_number(&fault->key, key_of_kernel(fault->kernel));
    fault->block_dim = fault->launch_block_dim;
    tl_keep_first_number(&fault->block_dim, fault->dump_block_dim);
    tl_keep_first_number(&fault->block_dim, fault->kernel_block_dim);
    tl_locate_tiling_data(fault);
}
