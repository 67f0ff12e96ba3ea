#pragma once

#include <tern/detail/fold.hpp>
#include <tern/detail/operands.hpp>

namespace tern {
namespace detail {

template <class Combine, class T>
inline constexpr bool is_sum = std::is_arithmetic_v<T> &&
                               (std::is_same_v<Combine, std::plus<>> || std::is_same_v<Combine, std::plus<T>>);

/// Folds `map(elements[i]...)` over a leaf, which is not empty. A sum of wide numbers runs in lanes fixed by index,
/// which the compiler can vectorise without changing a bit.
template <class T, class Combine, class Map, class... Element>
TERN_VECTORISED T fold_elements(const Combine& combine, const Map& map, std::size_t count, const Element*... elements) {
  constexpr std::size_t lanes = 16;
  const auto term = [&](std::size_t i) { return static_cast<T>(std::invoke(map, elements[i]...)); };
  std::size_t next = 1;
  T total = term(0);
  if constexpr (is_sum<Combine, T> && (std::is_floating_point_v<T> || sizeof(T) == 8)) {
    if (count >= lanes) {
      std::array<T, lanes> partial{total};
      for (std::size_t lane = 1; lane < lanes; ++lane) partial[lane] = term(lane);
      for (next = lanes; next + lanes <= count; next += lanes) {
        (prefetch_ahead<lanes>(elements + next), ...);
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < lanes; ++lane) partial[lane] += term(next + lane);
      }
      total = partial[0];
      for (std::size_t lane = 1; lane < lanes; ++lane) total += partial[lane];
    }
  }
  for (; next < count; ++next) total = std::invoke(combine, std::move(total), term(next));
  return total;
}

/// The same over indices [first, last) of some operands.
template <class T, class Combine, class Map, class... Operand>
T fold_run(const Combine& combine, const Map& map, index_run indices, call_site site, Operand... operands) {
  const auto kernel = [&](auto... elements) { return fold_elements<T>(combine, map, indices.size(), elements...); };
  return with_elements(indices.size(), site, kernel, operands.from(indices.first)...);
}

template <class T, class Combine, class Map, class First, class... Rest>
T fold_spans(T init, Combine combine, Map map, call_site site, global_span<First> lead, global_span<Rest>... rest) {
  if (lead.empty()) return init;
  constexpr bool mapped = !std::is_same_v<Map, std::identity>;
  constexpr std::size_t step_bytes = (sizeof(First) + ... + sizeof(Rest));
  const pace cut =
      is_sum<Combine, T> && !mapped ? pace::light(step_bytes) : pace::unknown_fold(step_bytes, lead.size());
  auto leaf = [combine, map = std::move(map), lead, rest...](std::size_t first, std::size_t last, call_site caller) {
    return fold_run<T>(combine, map, {first, last}, caller, input(lead), input(rest)...);
  };
  T total = fold_leaves<std::conditional_t<mapped, Map, Combine>>(lead, cut, site, std::move(leaf), combine);
  return std::invoke(combine, std::move(init), std::move(total));
}

}  // namespace detail

/// Combines `init` and the elements, in order; `combine` need only be associative. The result has the same bits at
/// every rank count and for every distribution.
template <class Element, class T, class Combine = std::plus<>>
[[nodiscard]] T reduce(global_span<Element> range, T init, Combine combine = {}, call_site site = call_site()) {
  return detail::fold_spans(std::move(init), std::move(combine), std::identity(), site, range);
}

template <class Element>
[[nodiscard]] std::remove_const_t<Element> reduce(global_span<Element> range, call_site site = call_site()) {
  return tern::reduce(range, std::remove_const_t<Element>(), std::plus<>(), site);
}

/// `reduce` of `map(range[i])`.
template <class Element, class T, class Combine, std::invocable<const Element&> Map>
[[nodiscard]] T transform_reduce(global_span<Element> range, T init, Combine combine, Map map,
                                 call_site site = call_site()) {
  return detail::fold_spans(std::move(init), std::move(combine), std::move(map), site, range);
}

/// `reduce` of `map(left[i], right[i])`; by default the inner product. `right` is at least as long as `left`.
template <class Left, class Right, class T, class Combine = std::plus<>, class Map = std::multiplies<>>
[[nodiscard]] T transform_reduce(global_span<Left> left, global_span<Right> right, T init, Combine combine = {},
                                 Map map = {}, call_site site = call_site()) {
  return detail::fold_spans(std::move(init), std::move(combine), std::move(map), site, left,
                            detail::leading("transform_reduce", right, left.size()));
}

}  // namespace tern
