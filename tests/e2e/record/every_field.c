/* One probe with each kind of field, valid as C and as C++. The second hit takes the inline path. */
#include <perfolio.h>
#include <stdbool.h>

enum side { SELL = -2 };

int main(void) {
    char text[200] = {0};
    for (int i = 0; i < 199; i++) text[i] = 'x';
    for (int round = 0; round < 2; round++) {
        PERFOLIO_PROBE("typed", (a, UINT64_MAX), (b, (short)-5), (c, 1.5f), (d, (bool)true), (e, "buy"), (f, SELL),
                       (g, text), (h, (const char *)NULL));
    }
    (void)text;
    return perfolio_allow_attach();
}
