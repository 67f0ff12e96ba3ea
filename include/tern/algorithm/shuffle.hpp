#pragma once

#include <bit>
#include <tern/detail/regroup.hpp>
#include <tern/random.hpp>

namespace tern {
namespace detail {

/// Uniform numbers below `bound`, `bound + 1` and so on, from one draw: Lemire's multiplication, taken digit by digit.
/// The product of the bounds fits in 64 bits.
template <std::size_t Count>
[[gnu::always_inline]] inline std::array<std::size_t, Count> draw_below_rising(random_stream& random,
                                                                               std::uint64_t bound) {
  for (std::array<std::size_t, Count> digits;;) {
    std::uint64_t fraction = random();
    std::uint64_t product = 1;
#pragma GCC unroll 4
    for (std::size_t digit = 0; digit < Count; ++digit) {
      const __uint128_t scaled = static_cast<__uint128_t>(fraction) * (bound + digit);
      digits[digit] = static_cast<std::size_t>(scaled >> 64);
      fraction = static_cast<std::uint64_t>(scaled);
      product *= bound + digit;
    }
    if (fraction >= product || fraction >= -product % product) return digits;
  }
}

/// At most this many elements are shuffled by one task: three indices then fit in a draw.
inline constexpr std::size_t longest_local_shuffle = std::size_t{1} << 20;

/// Fisher and Yates's shuffle. It runs forwards, so that it jumps only to elements that it has read before.
template <class T>
void shuffle_locally(std::span<T> elements, random_stream random) {
  std::size_t next = 0;
  for (; next < elements.size() % 3; ++next) std::swap(elements[next], elements[random.below(next + 1)]);
  // Partners are drawn a batch ahead, which gives them time to arrive from the outer caches.
  std::array<T*, 96> partners;
  while (next < elements.size()) {
    const std::size_t batch = std::min(partners.size(), elements.size() - next);
    for (std::size_t drawn = 0; drawn < batch;) {
      const auto indices = draw_below_rising<3>(random, next + drawn + 1);
#pragma GCC unroll 4
      for (const std::size_t index : indices) __builtin_prefetch(partners[drawn++] = &elements[index], 1);
    }
    for (T* partner : std::span(partners).first(batch)) std::swap(elements[next++], *partner);
  }
}

/// Draws a group for each element, and adds up `counts`. Their number is a power of two, at most 256.
void draw_groups(random_stream random, std::span<std::uint8_t> groups, std::span<std::size_t> counts);

inline constexpr std::size_t most_shuffle_groups = 256;

template <class T>
void deal_at_random(std::span<const T> tile, T* dealt, std::span<std::size_t> counts, random_stream random) {
  constexpr std::size_t prefetch_bytes = 128;
  const local_buffer<std::uint8_t> groups(tile.size());
  draw_groups(random, groups.span(), counts);
  std::array<T*, most_shuffle_groups> next;
  for (std::size_t group = 0; group < counts.size(); ++group) next[group] = std::exchange(dealt, dealt + counts[group]);
  const std::uint8_t* group = groups.data();
  for (const T& element : tile) {
    T* const place = next[*group++]++;
    // These are more streams than the processor would follow by itself.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + prefetch_bytes), 1);
    *place = element;
  }
}

}  // namespace detail

/// Puts `range` in a uniformly random order, and returns its end. The order depends on the seed, the length and the
/// element's size, and not on ranks or distribution. Needs room in the heap for a copy.
template <detail::writable T>
global_ptr<T> shuffle(global_span<T> range, std::uint64_t seed, call_site site = call_site()) {
  // Rao and Sandelius's method: each element joins a random group, and each group is shuffled with a seed of its own.
  constexpr std::size_t group_size =
      std::clamp<std::size_t>((1 << 20) / sizeof(T), 16, detail::longest_local_shuffle / 4);
  if (range.size() <= 2 * group_size) {
    detail::shuffle_locally(checkout(range, read_write, site).span(), random_stream(seed, 0));
    return range.end();
  }
  const std::size_t groups = std::min(std::bit_ceil((range.size() - 1) / group_size + 1), detail::most_shuffle_groups);
  constexpr std::size_t piece_bytes = std::size_t{32} << 10;
  const auto tiles = detail::even_cut::of(range, std::max(groups * piece_bytes, detail::tile_bytes));
  const std::vector<std::size_t> found = detail::regroup<T, T>(
      range, range, groups, tiles, site,
      [seed](std::span<const T> tile, std::size_t first, T* dealt, std::span<std::size_t> counts,
             call_site /*caller*/) { detail::deal_at_random(tile, dealt, counts, random_stream(seed, first)); });

  auto starts = detail::scratch_array<std::size_t>(found.size(), distribution::local(), site);
  std::ranges::copy(found, checkout(starts.span(), write, site).begin());
  detail::for_each_part<T>(range, groups, site, [=, starts = starts.span()](std::size_t group, call_site caller) {
    const auto members = detail::slice(range, starts[{group, caller}], starts[{group + 1, caller}]);
    random_stream random(seed, range.size() + group);
    // The ranks are busy by now, so only a group that is far beyond the processor's cache is worth dealing again.
    if (members.size() > 4 * group_size) return void(tern::shuffle(members, random(), caller));
    detail::shuffle_locally(checkout(members, read_write, caller).span(), random);
  });
  return range.end();
}

/// Draws the seed from a uniform random bit generator.
template <detail::writable T, std::invocable Generator>
global_ptr<T> shuffle(global_span<T> range, Generator&& generator, call_site site = call_site()) {
  const std::uint64_t high = generator();
  return tern::shuffle(range, std::rotl(high, 32) ^ generator(), site);
}

}  // namespace tern
