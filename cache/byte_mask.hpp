#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cache/geometry.hpp"
#include "rma/bit_runs.hpp"

namespace tern::cache {

/// A view of one bit for each byte of a block, laid out as `put_masked_nb` wants it. Ranges are never empty.
class byte_mask {
 public:
  static constexpr std::size_t word_bits = 64;

  byte_mask() = default;
  explicit byte_mask(std::uint64_t* words) : words_(words) {}

  explicit operator bool() const { return words_ != nullptr; }

  void set(byte_range bytes) const {
    every_word(bytes, [](std::uint64_t& word, std::uint64_t bits) {
      word |= bits;
      return true;
    });
  }
  void clear(byte_range bytes) const {
    every_word(bytes, [](std::uint64_t& word, std::uint64_t bits) {
      word &= ~bits;
      return true;
    });
  }
  [[nodiscard]] bool all(byte_range bytes) const {
    return every_word(bytes, [](std::uint64_t word, std::uint64_t bits) { return (word & bits) == bits; });
  }
  [[nodiscard]] bool none(byte_range bytes) const {
    return every_word(bytes, [](std::uint64_t word, std::uint64_t bits) { return (word & bits) == 0; });
  }

  /// The words for `subs`, which begins and ends at sub-block boundaries.
  [[nodiscard]] std::span<std::uint64_t> words(byte_range subs) const {
    return {words_ + subs.begin / word_bits, subs.size() / word_bits};
  }

  /// Calls `f` with each run of marked bytes in `subs`, which begins and ends at sub-block boundaries.
  template <class F>
  void for_each_run(byte_range subs, F f) const {
    rma::for_each_run(words(subs), subs.size(), [&](std::size_t first, std::size_t count) {
      f(byte_range{subs.begin + first, subs.begin + first + count});
    });
  }

 private:
  /// Calls `f` with each word and its bits in `bytes`, for as long as it returns true.
  template <class F>
  bool every_word(byte_range bytes, F f) const {
    const std::size_t last = (bytes.end - 1) / word_bits;
    std::uint64_t bits = bits_between(bytes.begin % word_bits, word_bits);
    for (std::size_t i = bytes.begin / word_bits; i < last; ++i, bits = ~std::uint64_t{0}) {
      if (!f(words_[i], bits)) return false;
    }
    return f(words_[last], bits & bits_between(0, (bytes.end - 1) % word_bits + 1));
  }

  std::uint64_t* words_ = nullptr;
};

}  // namespace tern::cache
