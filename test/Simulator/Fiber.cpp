#include "Fiber.h"

#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <utility>

#ifndef __x86_64__
#error "the simulated device needs x86-64"
#endif

/// Exchanges the stack pointer with \p *Other, carrying the callee-saved registers along.
extern "C" void axleSwapStack(void **Other);

asm(R"(
  .pushsection .text
  .globl axleSwapStack
  .hidden axleSwapStack
  .type axleSwapStack, @function
axleSwapStack:
  .irp reg, rbp, rbx, r12, r13, r14, r15
  push %\reg
  .endr
  mov (%rdi), %rax
  mov %rsp, (%rdi)
  mov %rax, %rsp
  .irp reg, r15, r14, r13, r12, rbx, rbp
  pop %\reg
  .endr
  ret
  .size axleSwapStack, . - axleSwapStack
  .popsection
)");

namespace axle::sim {
namespace {

constexpr size_t SavedRegisters = 6;
constexpr size_t PageBytes = 4096;
constexpr size_t CacheLineBytes = 64;
/// Unoptimised code has large frames, and only the touched pages cost anything.
constexpr size_t StackBytes = 129 * PageBytes;

/// Sits at the top of an unused stack.
struct IdleStack {
  IdleStack *Next;
};
IdleStack *IdleStacks = nullptr;

std::byte *takeStack() {
  if (IdleStacks)
    return reinterpret_cast<std::byte *>(std::exchange(IdleStacks, IdleStacks->Next));

  void *Guard = mmap(nullptr, PageBytes + StackBytes + PageBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (Guard == MAP_FAILED || mprotect(Guard, PageBytes, PROT_NONE) != 0) {
    std::perror("axle-sim: cannot map a thread's stack");
    std::abort();
  }
  // Stagger the tops, or they would all compete for the same cache sets.
  static size_t Mapped = 0;
  size_t Stagger = Mapped++ * 5 * CacheLineBytes % PageBytes;
  return static_cast<std::byte *>(Guard) + PageBytes + StackBytes + Stagger;
}

} // namespace

void Fiber::start(void (*Entry)()) {
  StackTop = takeStack();
  auto *Slot = reinterpret_cast<uintptr_t *>(StackTop);
  *--Slot = 0; // Entry's return address, which also aligns its frame.
  *--Slot = reinterpret_cast<uintptr_t>(Entry);
  OtherSide = Slot - SavedRegisters;
}

void Fiber::resume() { axleSwapStack(&OtherSide); }
void Fiber::suspend() { axleSwapStack(&OtherSide); }

void Fiber::release() {
  if (auto *Idle = reinterpret_cast<IdleStack *>(std::exchange(StackTop, nullptr)))
    Idle->Next = std::exchange(IdleStacks, Idle);
}

bool Fiber::stackHolds(uint64_t Address, uint64_t Size) const {
  uint64_t Depth = reinterpret_cast<uintptr_t>(StackTop) - Address;
  return Size <= Depth && Depth <= StackBytes;
}

} // namespace axle::sim
