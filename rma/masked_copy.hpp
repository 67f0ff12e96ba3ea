#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "rma/bit_runs.hpp"

namespace tern::rma {

/// Copies byte i of `from` if bit i of the mask is set. The other bytes of `to` are not even rewritten, since their
/// owner may be storing to them. The mask's words need no alignment.
inline void masked_copy(std::span<const std::byte> from, std::span<const std::byte> mask, std::byte* to) {
  constexpr std::uint64_t all = ~std::uint64_t{0};
  constexpr std::size_t group_size = 8;
  for (std::size_t first = 0; first < from.size(); first += bits_per_word) {
    std::uint64_t word = 0;
    std::memcpy(&word, &mask[first / bits_per_word * sizeof word], sizeof word);
    word &= all >> (bits_per_word - std::min(bits_per_word, from.size() - first));
    if (word == all) {
      std::memcpy(to + first, &from[first], bits_per_word);
      continue;
    }
    for (std::size_t group = first; word != 0; word >>= group_size, group += group_size) {
      auto bits = static_cast<std::uint8_t>(word);
      if (bits == 0xff) {
        std::memcpy(to + group, &from[group], group_size);
        continue;
      }
      for (; bits != 0; bits &= bits - 1) {
        const std::size_t i = group + static_cast<std::size_t>(std::countr_zero(bits));
        to[i] = from[i];
      }
    }
  }
}

}  // namespace tern::rma
