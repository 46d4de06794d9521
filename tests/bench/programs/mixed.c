/* Sorts, formats, allocates and recurses, in its own code and the C library's, and prints how long that took. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CALLED __attribute__((noinline))
enum { ROUNDS = 3500, KEYS = 2000 };

struct node {
    struct node *sides[2];
    unsigned key;
};

static unsigned keys[KEYS];
static volatile unsigned sink;

CALLED static void draw_keys(void) {
    static unsigned long state = 1;
    for (int i = 0; i < KEYS; i++) keys[i] = (unsigned)((state = state * 6364136223846793005 + 1) >> 33);
}

CALLED static int compare_keys(const void *a, const void *b) {
    return (*(const unsigned *)a > *(const unsigned *)b) - (*(const unsigned *)a < *(const unsigned *)b);
}

CALLED static void sort_keys(void) {
    qsort(keys, KEYS, sizeof *keys, compare_keys);
    sink = keys[0];
}

CALLED static unsigned checksum(const char *text) {
    unsigned sum = 0;
    for (; *text; text++) {
        sum ^= (unsigned char)*text;
        for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1) * 0xedb88320;
    }
    return sum;
}

CALLED static void format_keys(void) {
    for (int i = 0; i < KEYS; i += 4) {
        char text[64];
        snprintf(text, sizeof text, "%u at %.3f", keys[i], keys[i] / 7.0);
        sink = checksum(text);
    }
}

CALLED static struct node *insert(struct node *tree, unsigned key) {
    if (tree) {
        tree->sides[key > tree->key] = insert(tree->sides[key > tree->key], key);
    } else if ((tree = calloc(1, sizeof *tree))) {
        tree->key = key;
    }
    return tree;
}

CALLED static void release(struct node *tree) {
    if (!tree) return;
    release(tree->sides[0]);
    release(tree->sides[1]);
    free(tree);
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void) {
    double start = now_ns();
    for (int round = 0; round < ROUNDS; round++) {
        draw_keys();
        struct node *tree = NULL;
        for (int i = 0; i < KEYS; i++) tree = insert(tree, keys[i]);
        release(tree);
        format_keys();
        sort_keys();
    }
    printf("%.0f\n", now_ns() - start);
    return 0;
}
