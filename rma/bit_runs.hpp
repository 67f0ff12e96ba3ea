#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tern::rma {

inline constexpr std::size_t bits_per_word = 64;

constexpr std::size_t words_for(std::size_t bits) { return (bits + bits_per_word - 1) / bits_per_word; }

/// The first bit in [from, bits) that equals `value`, or `bits`. Bit i is bit i % 64 of `mask[i / 64]`.
constexpr std::size_t find_bit(std::span<const std::uint64_t> mask, std::size_t from, std::size_t bits, bool value) {
  for (; from < bits; from += bits_per_word - from % bits_per_word) {
    const std::uint64_t word = mask[from / bits_per_word];
    const std::uint64_t matches = (value ? word : ~word) >> from % bits_per_word;
    if (matches != 0) return std::min(bits, from + static_cast<std::size_t>(std::countr_zero(matches)));
  }
  return bits;
}

/// Calls `f(first_bit, count)` for each maximal run of set bits among the first `bits`, in rising order.
template <class F>
void for_each_run(std::span<const std::uint64_t> mask, std::size_t bits, F f) {
  for (std::size_t first = find_bit(mask, 0, bits, true); first < bits;) {
    const std::size_t end = find_bit(mask, first, bits, false);
    f(first, end - first);
    first = find_bit(mask, end, bits, true);
  }
}

}  // namespace tern::rma
