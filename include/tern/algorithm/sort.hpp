#pragma once

#include <tern/detail/sorter.hpp>

namespace tern {

/// Sorts `range`, and returns its end. In the default or the reversed order, floating-point numbers sort as -NaN, -inf,
/// -0.0, 0.0, inf, NaN. Throws `std::bad_alloc`, before any change, if the heap has no room for a copy.
template <detail::writable T, class Compare = std::ranges::less, class Projection = std::identity>
global_ptr<T> sort(global_span<T> range, Compare compare = {}, Projection projection = {},
                   call_site site = call_site()) {
  detail::sort_by<false>(
      range, detail::fastest_order<T, false>(detail::projected(std::move(compare), std::move(projection))), site);
  return range.end();
}

/// As `sort`, and equal elements keep their order.
template <detail::writable T, class Compare = std::ranges::less, class Projection = std::identity>
global_ptr<T> stable_sort(global_span<T> range, Compare compare = {}, Projection projection = {},
                          call_site site = call_site()) {
  auto less = detail::fastest_order<T, true>(detail::projected(std::move(compare), std::move(projection)));
  // Equal integers cannot be told apart.
  constexpr bool integers = detail::one_of<decltype(less), detail::key_order<false>, detail::key_order<true>>;
  detail::sort_by<!integers>(range, less, site);
  return range.end();
}

}  // namespace tern
