#include "server/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MESSAGE_BYTES = 2 * TL_MAX_TEXT,
    LINE_BYTES = TL_ESCAPE_BYTES * MESSAGE_BYTES + 16,
    PAGE_BYTES = 256 << 10,
    LAST_WAIT_SECONDS = 1,
};

typedef struct {
    size_t size;
    char lines[PAGE_BYTES];
} page;

/* Lines are added to one page while the writer sends the other. */
static page pages[2];
static pthread_t writer;
static atomic_int_least64_t dropped_lines;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    page *filling; /* NULL until there is a writer */
    bool stopping;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void write_lines(const char *lines, size_t size) {
    const char *end = lines + size;
    ssize_t written = 0;
    while (lines < end && (written = write(STDERR_FILENO, lines, (size_t)(end - lines))) > 0) {
        lines += written;
    }
    for (; lines < end; lines++) {
        dropped_lines += *lines == '\n';
    }
}

/* False if there is no writer to take it. */
static bool hand_to_writer(const char *line, size_t size) {
    pthread_mutex_lock(&queue.lock);
    page *filling = queue.filling;
    if (filling != NULL && size <= PAGE_BYTES - filling->size) {
        memcpy(filling->lines + filling->size, line, size);
        filling->size += size;
        pthread_cond_signal(&queue.changed);
    } else if (filling != NULL) {
        dropped_lines++;
    }
    pthread_mutex_unlock(&queue.lock);
    return filling != NULL;
}

void log_line(const tl_arg *args) {
    char message[MESSAGE_BYTES];
    tl_text text = tl_text_in(message, sizeof message);
    tl_print(&text, args);
    /* A file's name must not forge a line, or steer a terminal. */
    char line[LINE_BYTES];
    text = tl_text_in(line, sizeof line);
    TL_PRINT(&text, "tilingd: {}\n", tl_show_printable(message));
    if (!hand_to_writer(line, strlen(line))) {
        write_lines(line, strlen(line));
    }
}

/* Waits for lines. NULL once the log has stopped and none are left. */
static page *take_page(void) {
    pthread_mutex_lock(&queue.lock);
    while (queue.filling->size == 0 && !queue.stopping) {
        pthread_cond_wait(&queue.changed, &queue.lock);
    }
    page *taken = queue.filling->size > 0 ? queue.filling : NULL;
    queue.filling = queue.filling == &pages[0] ? &pages[1] : &pages[0];
    queue.filling->size = 0;
    pthread_mutex_unlock(&queue.lock);
    return taken;
}

static void *run_writer(void *unused) {
    for (const page *taken = take_page(); taken != NULL; taken = take_page()) {
        write_lines(taken->lines, taken->size);
    }
    return unused;
}

bool log_start_writer(void) {
    queue.filling = &pages[0];
    int error = pthread_create(&writer, NULL, run_writer, NULL);
    if (error != 0) {
        queue.filling = NULL;
        return FAIL("cannot start the log's thread: {}", strerror(error));
    }
    return true;
}

void log_stop_writer(void) {
    pthread_mutex_lock(&queue.lock);
    queue.stopping = true;
    pthread_cond_signal(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LAST_WAIT_SECONDS;
    if (pthread_timedjoin_np(writer, NULL, &deadline) == 0) {
        queue.filling = NULL;
    }
}

int64_t log_dropped_lines(void) {
    return dropped_lines;
}
