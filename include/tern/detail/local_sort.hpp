#pragma once

#include <bit>
#include <boost/sort/insert_sort/insert_sort.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <concepts>
#include <cstdint>
#include <functional>
#include <tern/detail/local_merge.hpp>

/// Sorts in local memory.
namespace tern::detail {

enum class key_kind { signed_integer, unsigned_integer, floating };

/// Highway's vqsort, for keys of 2, 4 or 8 bytes, in the order of `key_order`.
void sort_keys(void* keys, std::size_t count, std::size_t key_size, key_kind kind, bool descending);

template <class T>
concept vector_key = std::is_arithmetic_v<T> &&(sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8);

/// The order of numbers, made total as in IEEE 754: -NaN < -inf < -0.0 < 0.0 < inf < NaN.
template <bool Descending>
struct key_order {
  template <class T>
  static auto rank_of(T key) {
    if constexpr (std::is_integral_v<T>) {
      return key;
    } else {
      using word = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      const auto bits = std::bit_cast<word>(key);
      return bits ^ static_cast<word>(static_cast<std::make_unsigned_t<word>>(bits >> (8 * sizeof(T) - 1)) >> 1);
    }
  }

  template <class T>
  bool operator()(T left, T right) const {
    return Descending ? rank_of(right) < rank_of(left) : rank_of(left) < rank_of(right);
  }
};

template <class Less, class... Candidates>
concept one_of = (std::same_as<Less, Candidates> || ...);

/// `key_order` where that may stand in for `less`. A stable sort must take -0.0 and 0.0 for equal.
template <class T, bool Stable, class Less>
auto fastest_order(Less less) {
  constexpr bool fits = vector_key<T> && (!Stable || std::is_integral_v<T>);
  if constexpr (fits && one_of<Less, std::ranges::less, std::less<>, std::less<T>>) {
    return key_order<false>();
  } else if constexpr (fits && one_of<Less, std::ranges::greater, std::greater<>, std::greater<T>>) {
    return key_order<true>();
  } else {
    return less;
  }
}

template <class T, class Less>
void sort_locally(std::span<T> elements, const Less& less) {
  boost::sort::pdqsort_branchless(elements.data(), elements.data() + elements.size(), less);
}

template <class T, bool Descending>
void sort_locally(std::span<T> keys, key_order<Descending> /*less*/) {
  constexpr key_kind kind = std::is_floating_point_v<T> ? key_kind::floating
                            : std::is_signed_v<T>       ? key_kind::signed_integer
                                                        : key_kind::unsigned_integer;
  sort_keys(keys.data(), keys.size(), sizeof(T), kind, Descending);
}

/// A merge sort that overwrites both `elements` and as much at `other`, and leaves its result in one of them.
/// Unlike Boost's stable sorts it merges without branches, and needs no memory of its own.
template <class T, class Less>
void stable_sort_locally(std::span<T> elements, T* other, bool into_other, const Less& less) {
  constexpr std::size_t longest_insertion = 16;
  const std::size_t size = elements.size();
  if (size <= longest_insertion) {
    boost::sort::insert_sort(elements.data(), elements.data() + size, less);
    if (into_other) std::ranges::copy(elements, other);
    return;
  }
  const std::size_t half = size / 2;
  stable_sort_locally(elements.first(half), other, !into_other, less);
  stable_sort_locally(elements.subspan(half), other + half, !into_other, less);
  const std::span<const T> halves(into_other ? elements.data() : other, size);
  merge_two(halves.first(half), halves.subspan(half), into_other ? other : elements.data(), less);
}

}  // namespace tern::detail
