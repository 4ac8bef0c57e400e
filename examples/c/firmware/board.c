// Start-up, SysTick and semihosting for QEMU's Cortex-M4 board, mps2-an386, with no C library.
#include "board.h"

#include <stddef.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CPACR REGISTER(0xe000ed88)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_CURRENT REGISTER(0xe000e018)
#define ICSR REGISTER(0xe000ed04)

// From link.ld.
extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

static void semihost(uint32_t operation, const void *argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static _Noreturn void quit(uint32_t code) {
  enum { EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };
  for (;;) semihost(EXIT_EXTENDED, (uint32_t[]){APPLICATION_EXIT, code});
}

void print(const char *text) {
  enum { WRITE_TEXT = 4 };
  semihost(WRITE_TEXT, text);
}

void abort(void) { quit(1); }

// The compiler calls this even in a freestanding program.
void *memset(void *start, int byte, size_t size) {
  for (volatile char *at = start; size--;) *at++ = (char)byte;
  return start;
}

void start_ticks(uint32_t cycles) { SYSTICK_RELOAD = cycles - 1, SYSTICK_CURRENT = 0, SYSTICK_CONTROL = 7; }

// It also forgets a tick that is pending.
void stop_ticks(void) { SYSTICK_CONTROL = 0, ICSR = 1 << 25; }

uint32_t mask_interrupts(void) {
  uint32_t state;
  __asm__ volatile("mrs %0, PRIMASK; cpsid i" : "=r"(state) : : "memory");
  return state;
}

void restore_interrupts(uint32_t state) { __asm__ volatile("msr PRIMASK, %0" : : "r"(state) : "memory"); }

void reset(void) {
  // Turns the floating-point unit on.
  CPACR |= 0xf << 20;
  __asm__ volatile("dsb; isb" ::: "memory");
  for (uint32_t *word = data_start; word < bss_end; word++) {
    *word = word < data_end ? data_image[word - data_start] : 0;
  }
  quit((uint32_t)main());
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*reset)(void), (*faults[13])(void), (*systick)(void);
} vectors = {stack_top, reset, {abort, abort, abort, abort, abort}, on_tick};
