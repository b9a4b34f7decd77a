// Runs an exported model on QEMU, and prints the mean and the most instructions of a call.
// Under `-icount shift=0` an instruction takes 1 ns. vectors.h gives the type `number`, the rows
// with their expected output, the TOLERANCE, and the MEGAHERTZ that SysTick counts at.
#include "model.h"
#include "vectors.h"

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

static void semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(uint32_t count)
{
    char text[12], *digit = text + 10;
    text[10] = ' ', text[11] = 0;
    do *--digit = (char)('0' + count % 10); while (count /= 10);
    semihost(4, digit);
}

static __attribute__((noinline)) int run(void)
{
    enum { COUNT = sizeof vectors / sizeof vectors[0] };
    static number y[COUNT];
    REGISTER(0xE000E014) = 0xFFFFFF;
    REGISTER(0xE000E018) = 0;
    REGISTER(0xE000E010) = 5;
    while (REGISTER(0xE000E018) == 0) {}
    uint32_t total = 0, most = 0, before = REGISTER(0xE000E018);
    for (int row = 0; row < COUNT; row++) {
        model(vectors[row], &y[row]);
        const uint32_t after = REGISTER(0xE000E018), ticks = (before - after) & 0xFFFFFF;
        total += ticks, before = after;
        if (ticks > most) most = ticks;
    }
    print((uint32_t)((uint64_t)total * 1000 / MEGAHERTZ / COUNT));
    print(most * 1000 / MEGAHERTZ);
    for (int row = 0; row < COUNT; row++) {
        const number error = y[row] - vectors[row][INPUTS];
        if (!(error <= TOLERANCE && -error <= TOLERANCE)) return 0;
    }
    return 1;
}

void reset(void)
{
#ifdef __ARM_FP
    REGISTER(0xE000ED88) |= 0xFu << 20; // the floating-point unit is off at reset
    __asm__ volatile("dsb\nisb");
#endif
    semihost(0x18, (const void *)(run() ? 0x20026 : 0x20023));
}

__attribute__((section(".boot"), used)) static void (*const boot[])(void) = {
    (void (*)(void))0x20004000,
    reset,
};
