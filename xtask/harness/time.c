// Prints the nanoseconds per call of an exported model, over the rows in rows.bin.
#include "model.h"

#include <stdio.h>
#include <time.h>

enum { ROWS = 16384 };
static REAL x[ROWS][INPUTS], y[ROWS];

int main(void)
{
    FILE *rows = fopen("rows.bin", "rb");
    for (int at = 0; at < ROWS * INPUTS; at++) {
        double value;
        if (!rows || fread(&value, sizeof value, 1, rows) != 1) return 1;
        x[at / INPUTS][at % INPUTS] = (REAL)value;
    }
    double best = 1e300;
    for (int repeat = 0; repeat < 15; repeat++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int row = 0; row < ROWS; row++) model(x[row], &y[row]);
        clock_gettime(CLOCK_MONOTONIC, &end);
        double elapsed = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
        if (elapsed < best) best = elapsed;
    }
    printf("%f\n", best / ROWS);
    return 0;
}
