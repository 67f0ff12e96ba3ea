#pragma once

#include <tern/detail/sorter.hpp>

namespace tern {

/// Sorts `range` by `less`, and returns its end. In the default or the reversed order, floating-point numbers sort as
/// -NaN, -inf, -0.0, 0.0, inf, NaN. Throws `std::bad_alloc`, before any change, if the heap has no room for a copy.
template <class T, std::predicate<const T&, const T&> Less = std::ranges::less>
requires(!std::is_const_v<T>) global_ptr<T> sort(global_span<T> range, Less less = {}, call_site site = call_site()) {
  detail::sort_by<false>(range, detail::fastest_order<T, false>(std::move(less)), site);
  return range.end();
}

/// As `sort`, and equal elements keep their order.
template <class T, std::predicate<const T&, const T&> Less = std::ranges::less>
requires(!std::is_const_v<T>) global_ptr<T> stable_sort(global_span<T> range, Less less = {},
                                                        call_site site = call_site()) {
  const auto order = detail::fastest_order<T, true>(std::move(less));
  // Equal integers cannot be told apart.
  constexpr bool plain = detail::one_of<decltype(order), const detail::key_order<false>, const detail::key_order<true>>;
  detail::sort_by<!plain>(range, order, site);
  return range.end();
}

}  // namespace tern
