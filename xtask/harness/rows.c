// Runs an f32 export on every row of rows.bin, and writes its one output for each to outputs.bin.
#include "model.h"
#include <stdio.h>

int main(void)
{
    FILE *rows = fopen("rows.bin", "rb"), *outputs = fopen("outputs.bin", "wb");
    float u[INPUTS], y[1];
    while (fread(u, sizeof u, 1, rows)) {
        model(u, y);
        fwrite(y, sizeof y, 1, outputs);
    }
    return fclose(outputs);
}
