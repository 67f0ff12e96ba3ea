#pragma once

#include <cstdint>

#if !defined(__x86_64__)
#error "Tern runs on x86-64 only"
#endif

/// All that depends on the processor.
namespace tern::detail::processor {

/// User addresses fit in this many bits.
inline constexpr int address_bits = 47;
/// A fork keeps its rounding mode and exception masks in the bits of its tag from this one up.
inline constexpr int modes_shift = 48;

/// Half a nanosecond. `fesetround` and `feenableexcept` set this x87 word along with the vector unit's.
[[gnu::always_inline]] inline void stamp_float_modes(std::uint64_t& tag) {
  using half_word [[gnu::may_alias]] = std::uint16_t;
  asm volatile("fnstcw %0" : "=m"(reinterpret_cast<half_word*>(&tag)[modes_shift / 16]));
}

/// The vector unit's modes, with flush-to-zero. Dearer than a whole fork, so only a thread's outermost fork reads them.
[[gnu::always_inline]] inline std::uint32_t vector_modes() { return __builtin_ia32_stmxcsr(); }

struct float_modes {
  std::uint32_t vector;
  std::uint16_t stamp;
};

inline float_modes current_float_modes() {
  std::uint64_t tag = 0;
  stamp_float_modes(tag);
  return {vector_modes(), static_cast<std::uint16_t>(tag >> modes_shift)};
}

/// The modes at a fork stamped `stamp`, given those at the outermost fork of its thread.
inline float_modes modes_at(std::uint16_t stamp, float_modes outermost) {
  constexpr std::uint32_t masks = 0x3f;
  constexpr std::uint32_t rounding = 0xc00;
  if (stamp == outermost.stamp) return outermost;
  const std::uint32_t kept = outermost.vector & ~(masks << 7 | rounding << 3);
  return {kept | (stamp & masks) << 7 | (stamp & rounding) << 3, stamp};
}

inline void set_float_modes(float_modes modes) {
  __builtin_ia32_ldmxcsr(modes.vector);
  asm volatile("fnclex; fldcw %0" : : "m"(modes.stamp));
}

/// The word that `-fstack-protector` leaves in frames.
inline std::uint64_t stack_canary() {
  std::uint64_t canary = 0;
  asm("mov %%fs:0x28, %0" : "=r"(canary));
  return canary;
}

inline bool has_shadow_stack() {
  std::uint64_t pointer = 0;
  asm volatile("rdsspq %0" : "+r"(pointer));  // does nothing without one
  return pointer != 0;
}

/// Stores four or eight bytes past the caches, without first reading their line. `finish_streaming` must follow.
template <class Word>
[[gnu::always_inline]] inline void stream(Word& to, Word value) {
  asm("movnti %1, %0" : "=m"(to) : "r"(value));
}

/// Orders streamed stores before any later store, such as the one that ends a task.
inline void finish_streaming() { asm volatile("sfence" : : : "memory"); }

inline void relax() { __builtin_ia32_pause(); }

}  // namespace tern::detail::processor
