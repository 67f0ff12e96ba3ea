#pragma once

namespace bench {

/// Returns `value` through a register that the compiler cannot see into, so that the loop around it is neither
/// vectorised nor folded away. Costs no instruction.
template <class T>
[[gnu::always_inline]] inline T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

}  // namespace bench
