#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <vector>

/// Stable merges in local memory. Whatever the comparator answers, the output is a permutation of the input.
namespace tern::detail {

/// A binary search over the indices [low, high).
template <class Test>
std::size_t first_failing(std::size_t low, std::size_t high, const Test& test) {
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (test(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// How many of the first `count` elements of a merge come from its left input. `overtakes(left, right)` says whether
/// the right input's element at one index goes before the left input's at the other.
template <class Overtakes>
std::size_t taken_from_left(std::size_t left_size, std::size_t right_size, std::size_t count, Overtakes overtakes) {
  return first_failing(count - std::min(count, right_size), std::min(count, left_size),
                       [&](std::size_t index) { return !overtakes(index, count - index - 1); });
}

/// A merge under way.
template <class T>
struct merge_lane {
  /// Steps that need no look at the ends.
  [[nodiscard]] std::ptrdiff_t safe_steps() const { return std::min(left_end - left, right_end - right); }

  /// Has no branch to mispredict.
  template <class Less>
  [[gnu::always_inline]] void step(T* to, const Less& less) {
    const bool from_right = less(*right, *left);
    *to = *(from_right ? right : left);
    right += from_right;
    left += !from_right;
  }

  template <class Less>
  void finish(T* to, const Less& less) {
    while (left != left_end && right != right_end) step(to++, less);
    std::copy(right, right_end, std::copy(left, left_end, to));
  }

  const T* left;
  const T* left_end;
  const T* right;
  const T* right_end;
};

/// Each step of a merge waits for the one before, so this cuts the output in lanes and takes a step of each in turn.
template <class T, class Less>
void merge_two(std::span<const T> left, std::span<const T> right, T* to, const Less& less) {
  constexpr std::size_t lanes = 4;
  constexpr std::size_t shortest_lane = 6;
  if (left.empty() || right.empty() || !less(right.front(), left.back())) {
    std::ranges::copy(right, std::ranges::copy(left, to).out);
    return;
  }
  const std::size_t length = (left.size() + right.size()) / lanes;
  std::array<merge_lane<T>, lanes> all;
  const auto take = [&](std::size_t from_left, std::size_t from_right) {
    const merge_lane<T> lane{left.data(), left.data() + from_left, right.data(), right.data() + from_right};
    left = left.subspan(from_left);
    right = right.subspan(from_right);
    return lane;
  };
  if (length < shortest_lane) return take(left.size(), right.size()).finish(to, less);
  for (std::size_t lane = 0; lane + 1 < lanes; ++lane) {
    const std::size_t from_left = taken_from_left(
        left.size(), right.size(), length, [&](std::size_t i, std::size_t j) { return less(right[j], left[i]); });
    all[lane] = take(from_left, length - from_left);
  }
  all.back() = take(left.size(), right.size());

  auto [a, b, c, d] = all;
  while (const auto steps = std::min({a.safe_steps(), b.safe_steps(), c.safe_steps(), d.safe_steps()})) {
    for (const T* const end = to + steps; to != end; ++to) {
      a.step(to, less);
      b.step(to + length, less);
      c.step(to + 2 * length, less);
      d.step(to + 3 * length, less);
    }
  }
  for (merge_lane<T> lane : {a, b, c, d}) {
    lane.finish(to, less);
    to += length;
  }
}

/// The passes that `merge_many` makes over its elements.
constexpr int merge_passes(std::size_t runs) { return static_cast<int>(std::bit_width(runs - 1)); }

/// Merges neighbouring runs, into `first` and `second` by turns, until one is left. No run lies in `first`.
template <class T, class Less>
void merge_many(std::vector<std::span<const T>> runs, T* first, T* second, const Less& less) {
  for (; runs.size() > 1; std::swap(first, second)) {
    if (runs.size() % 2 != 0) runs.emplace_back();
    T* to = first;
    for (std::size_t pair = 0; pair < runs.size() / 2; ++pair) {
      const auto left = runs[2 * pair];
      const auto right = runs[2 * pair + 1];
      merge_two(left, right, to, less);
      runs[pair] = {to, left.size() + right.size()};
      to += runs[pair].size();
    }
    runs.resize(runs.size() / 2);
  }
}

}  // namespace tern::detail
