/* Older releases of llvmpipe, Mesa's driver for the CPU, allow a work-item 65,535 turns of all its loops
 * together. After that each loop silently ends at its first turn, so the results are wrong.
 *
 * A kernel whose loops follow the size of its job takes LOOP_FLAG after its Job, and ends with CHECK_LOOPS.
 * On such a driver, that tries one more loop and sets the flag if it is cut short. The host then raises an
 * error. */
#if LIMITS_LOOPS
#define LOOP_FLAG , volatile global int *cut_short
/* Reading the volatile flag keeps the compiler from unrolling this loop. */
#define CHECK_LOOPS                                                                                          \
    int turns = 0;                                                                                           \
    while (turns < 2 + *cut_short) turns++;                                                                  \
    if (turns < 2) *cut_short = 1
#else
#define LOOP_FLAG
#define CHECK_LOOPS
#endif
