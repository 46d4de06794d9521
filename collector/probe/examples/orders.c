/* A transaction, a scope and fields in C.
 *
 *   cc -O2 -I collector/probe/include collector/probe/examples/orders.c target/release/libperfolio.a -o orders
 *   perfolio record -o orders.pfl -- ./orders
 */
#include <perfolio.h>
#include <stdio.h>
#include <stdlib.h>

static double handle(const char *message) {
    perfolio_txn order = PERFOLIO_TXN_BEGIN("order");
    char *rest;
    long quantity = strtol(message, &rest, 10);
    PERFOLIO_PROBE("parsed", (qty, labs(quantity)), (side, quantity < 0 ? "sell" : "buy"));

    perfolio_scope pricing = PERFOLIO_SCOPE_BEGIN("pricing");
    double value = (double)quantity * strtod(rest, NULL);
    perfolio_scope_end(pricing);

    perfolio_txn_end(order);
    return value;
}

int main(void) {
    double position = 0;
    for (int i = 0; i < 1000; i++) {
        char message[32];
        snprintf(message, sizeof message, "%d 99.5", i % 2 ? i : -i);
        position += handle(message);
    }
    printf("position %.1f\n", position);
    return 0;
}
