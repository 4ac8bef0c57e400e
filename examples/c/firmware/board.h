// What board.c gives a program, and takes from it.
#include <stdint.h>

// Its result is QEMU's exit code.
int main(void);
// Called every `cycles` cycles once `start_ticks` has been.
void on_tick(void);

void start_ticks(uint32_t cycles);
void stop_ticks(void);
// Gives 1 if they were masked already.
uint32_t mask_interrupts(void);
void restore_interrupts(uint32_t state);
void print(const char *text);
_Noreturn void abort(void);

#define TEXT_OF(line) #line
#define LINE_TEXT(line) TEXT_OF(line)
#define CHECK(condition) \
  ((condition) ? (void)0 : (print(__FILE__ ":" LINE_TEXT(__LINE__) ": " #condition "\n"), abort()))
