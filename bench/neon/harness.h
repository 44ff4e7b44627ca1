/* What both drivers share. Numbers are arguments, inputs come on stdin, and the result goes to stdout. */
#include <stdio.h>
#include <stdlib.h>

static char **arguments;
static double next_real(void) { return atof(*arguments++); }
static int next(void) { return (int)next_real(); }

static char *room(size_t bytes) { return (char *)aligned_alloc(64, (bytes + 63) / 64 * 64); }

static char *input(size_t bytes) {
    char *data = room(bytes);
    if (fread(data, 1, bytes, stdin) != bytes) abort();
    return data;
}

/* The instructions between two calls of this are counted. */
__attribute__((noipa)) static void trace_mark(void) {}
#define COUNTED(...) (trace_mark(), (void)(__VA_ARGS__), trace_mark())
