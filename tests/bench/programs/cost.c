/* Times probes beside the floor, as src/bin/cost.rs does in Rust. */
#define _POSIX_C_SOURCE 200809L
#include <perfolio.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 12500, HITS = 8 * ROUNDS, BURSTS = 56 };

#define TWICE(code) code code
#define LOOP(name)                                                                   \
    static void name(void) {                                                         \
        for (int round = 0; round < ROUNDS; round++) {                               \
            TWICE(TWICE(TWICE(PERFOLIO_PROBE("hit");)))                              \
        }                                                                            \
    }
LOOP(loop0) LOOP(loop1) LOOP(loop2) LOOP(loop3) LOOP(loop4) LOOP(loop5) LOOP(loop6) LOOP(loop7)

static void floor_loop(void) {
    static volatile uint64_t slots[256][2];
    for (unsigned position = 0; position < HITS; position++) {
        slots[position % 256][0] = 1;
        slots[position % 256][1] = perfolio_ticks_();
    }
    (void)slots;
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_burst(void (*volatile burst)(void)) {
    double start = now_ns();
    burst();
    double elapsed = now_ns() - start;
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    return elapsed / HITS;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times) {
    qsort(times, BURSTS, sizeof *times, compare);
    return times[(BURSTS - 1) / 2];
}

int main(void) {
    void (*const loops[])(void) = {loop0, loop1, loop2, loop3, loop4, loop5, loop6, loop7};
    double probes[BURSTS], floors[BURSTS];
    for (int burst = 0; burst < BURSTS; burst++) {
        probes[burst] = time_burst(loops[burst % 8]);
        floors[burst] = time_burst(floor_loop);
    }
    printf("{\"probe\": %f, \"floor\": %f}\n", median(probes), median(floors));
    return 0;
}
