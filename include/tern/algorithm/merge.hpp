#pragma once

#include <functional>
#include <tern/detail/local_merge.hpp>
#include <tern/detail/parts.hpp>

namespace tern {
namespace detail {

/// A merge that halves its output at each fork. The search for that place in the inputs narrows on the way down.
template <class T, class Less>
struct merge_loop {
  using label = Less;
  using result = std::monostate;

  struct sent : loop_part<merge_loop> {
    [[nodiscard]] destination goes_to() const { return {this->loop->to.data().owner(), false}; }
  };

  /// Its steps are all of `to`.
  result run(std::size_t /*first*/, std::size_t size, call_site site) const {
    if (size * sizeof(T) <= tile_bytes || size == 1) {
      const auto merged = checkout(to, write, site);
      merge_into(merged.span(), site);
      return {};
    }
    const std::size_t half = size / 2;
    const std::size_t cut =
        taken_from_left(left.size(), right.size(), half, [&](std::size_t from_left, std::size_t from_right) {
          return less(right[{from_right, site}].get(), left[{from_left, site}].get());
        });
    const merge_loop low{left.first(cut), right.first(half - cut), to.first(half), less};
    const merge_loop high{left.subspan(cut), right.subspan(half - cut), to.subspan(half), less};
    return fork_join([&] { return low.run(0, half, site); }, sent{{&high, {0, size - half}, site}}, no_result{});
  }

  [[nodiscard]] std::size_t bytes(std::size_t /*first*/, std::size_t size) const { return size * sizeof(T); }

  void merge_into(std::span<T> merged, call_site site) const {
    const local_buffer<T> room(merged.size());
    const auto from_left = start_fetch(left, room.data(), site);
    const auto from_right = start_fetch(right, room.data() + left.size(), site);
    flush();
    merge_two(from_left, from_right, merged.data(), less);
  }

  global_span<const T> left;
  global_span<const T> right;
  global_span<T> to;
  Less less;
};

}  // namespace detail

/// Merges two sorted spans into the front of `to`, which overlaps neither, and returns the end of the result. Of equal
/// elements those of `left` come first.
template <class T, detail::readable_as<T> Left, detail::readable_as<T> Right, class Compare = std::ranges::less,
          class Projection = std::identity>
global_ptr<T> merge(global_span<Left> left, global_span<Right> right, global_span<T> to, Compare compare = {},
                    Projection projection = {}, call_site site = call_site()) {
  to = detail::leading("merge", to, left.size() + right.size());
  if (to.empty()) return to.end();
  for (const global_span<const T> from : std::initializer_list<global_span<const T>>{left, right}) {
    const bool overlaps = !from.empty() && from.begin() < to.end() && to.begin() < from.end();
    if (overlaps) throw std::invalid_argument("tern::merge was given a span to write that overlaps an input");
  }
  auto less = detail::projected(std::move(compare), std::move(projection));
  detail::merge_loop<T, decltype(less)>{left, right, to, std::move(less)}.run(0, to.size(), site);
  return to.end();
}

}  // namespace tern
