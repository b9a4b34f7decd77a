// Runs an exported f32 model on QEMU's mps2-an386, and prints the instructions per call.
// Under `-icount shift=0` an instruction takes 1 ns, and SysTick ticks every 40 ns.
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

static __attribute__((noinline)) int run(void)
{
    enum { COUNT = sizeof vectors / sizeof vectors[0] };
    static float y[COUNT];
    REGISTER(0xE000E014) = 0xFFFFFF;
    REGISTER(0xE000E018) = 0;
    REGISTER(0xE000E010) = 5;
    while (REGISTER(0xE000E018) == 0) {}
    uint32_t start = REGISTER(0xE000E018);
    for (int row = 0; row < COUNT; row++) model(vectors[row], &y[row]);
    uint32_t instructions = (start - REGISTER(0xE000E018)) * 40 / COUNT;

    char text[12] = {0}, *digit = text + 11;
    do *--digit = (char)('0' + instructions % 10); while (instructions /= 10);
    semihost(4, digit);
    for (int row = 0; row < COUNT; row++) {
        if (!(__builtin_fabsf(y[row] - vectors[row][INPUTS]) <= TOLERANCE)) return 0;
    }
    return 1;
}

void reset(void)
{
    REGISTER(0xE000ED88) |= 0xFu << 20; // the floating-point unit is off at reset
    __asm__ volatile("dsb\nisb");
    semihost(0x18, (const void *)(run() ? 0x20026 : 0x20023));
}

__attribute__((section(".boot"), used)) static void (*const boot[])(void) = {
    (void (*)(void))0x20010000,
    reset,
};
