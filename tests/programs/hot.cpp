// A program with no probes whose time is split in known shares, for testing the sampler.
//
// Usage: hot ROUNDS [thread | child | deep | LIBRARY.so]
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#define CALLED __attribute__((noinline))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void churn(long steps) {
    unsigned long state = sink;
    for (long step = 0; step < steps; step++) state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
    sink = state;
}

namespace work {
CALLED void half() { churn(50000); }
CALLED void third() { churn(33333); }
CALLED void sixth() { churn(16667); }

CALLED void rounds(long count) {
    for (long round = 0; round < count; round++) {
        half();
        third();
        sixth();
    }
}

// Each level takes a kilobyte of stack.
CALLED void descend(int levels, long count) {
    volatile char frame[1000];
    frame[0] = 0;
    levels ? descend(levels - 1, count) : rounds(count);
    sink = frame[0];
}
}  // namespace work

extern "C" CALLED void *in_library(void *count) {
    work::rounds(*static_cast<long *>(count));
    sink = 0;
    return nullptr;
}

static CALLED void *in_thread(void *count) {
    pthread_setname_np(pthread_self(), "helper");
    std::puts("working");
    std::fflush(stdout);
    work::rounds(*static_cast<long *>(count));
    return nullptr;
}

int main(int argc, char **argv) {
    long count = std::atol(argv[1]);
    std::string where = argc > 2 ? argv[2] : "";
    if (where == "thread") {
        pthread_t thread;
        pthread_create(&thread, nullptr, in_thread, &count);
        pthread_join(thread, nullptr);
    } else if (where == "child") {
        fork() == 0 ? work::rounds(count) : (void)wait(nullptr);
    } else if (where == "deep") {
        work::descend(40, count);
    } else if (!where.empty()) {
        reinterpret_cast<void *(*)(void *)>(dlsym(dlopen(argv[2], RTLD_NOW), "in_library"))(&count);
    } else {
        work::rounds(count);
    }
    return 0;
}
