#pragma once

// Left alone, Random123 includes the intrinsics of every x86 extension, which take half as long to compile as Tern.
#ifndef R123_USE_X86INTRIN_H
#define R123_USE_X86INTRIN_H 0
#define R123_USE_EMMINTRIN_H R123_USE_SSE
#define R123_USE_SMMINTRIN_H R123_USE_SSE4_1
#define R123_USE_WMMINTRIN_H R123_USE_AES_NI
#endif

#include <Random123/philox.h>

#include <cstdint>
#include <limits>

namespace tern {

/// The random numbers of one position, such as an element's index: a pure function of the seed and the position, so
/// they are the same whichever rank draws them. Making one is free. It is a `std::uniform_random_bit_generator`.
class random_stream {
 public:
  using result_type = std::uint64_t;

  constexpr random_stream(std::uint64_t seed, std::uint64_t position) : seed_(seed), position_(position) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  result_type operator()() {
    if (drawn_++ % 2 == 1) return spare_;
    const auto words = r123::Philox2x64()({{position_, drawn_ / 2}}, {{seed_}});
    spare_ = words[1];
    return words[0];
  }

  /// Uniform in [0, bound), without bias. `bound` is not 0.
  std::uint64_t below(std::uint64_t bound) {
    for (;;) {
      const __uint128_t scaled = static_cast<__uint128_t>((*this)()) * bound;
      const auto fraction = static_cast<std::uint64_t>(scaled);
      if (fraction >= bound || fraction >= -bound % bound) return static_cast<std::uint64_t>(scaled >> 64);
    }
  }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

 private:
  std::uint64_t seed_;
  std::uint64_t position_;
  std::uint64_t drawn_ = 0;
  std::uint64_t spare_ = 0;
};

}  // namespace tern
