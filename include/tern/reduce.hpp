#pragma once

#include <array>
#include <functional>
#include <tern/checkout.hpp>
#include <tern/detail/split.hpp>

namespace tern {
namespace detail {

/// Folds a leaf, which is not empty. A sum of numbers runs in lanes fixed by index, which the compiler can vectorise
/// without changing a bit.
template <class T, class Element, class Combine>
T fold_leaf(std::span<const Element> leaf, const Combine& combine) {
  constexpr std::size_t lanes = 16;
  constexpr bool sum = std::is_same_v<Combine, std::plus<>> || std::is_same_v<Combine, std::plus<T>>;
  T total = static_cast<T>(leaf[0]);
  std::size_t next = 1;
  if constexpr (sum && std::is_arithmetic_v<T>) {
    if (leaf.size() >= lanes) {
      std::array<T, lanes> partial;
      for (std::size_t lane = 0; lane < lanes; ++lane) partial[lane] = static_cast<T>(leaf[lane]);
      for (next = lanes; next + lanes <= leaf.size(); next += lanes) {
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < lanes; ++lane) partial[lane] += static_cast<T>(leaf[next + lane]);
      }
      total = partial[0];
      for (std::size_t lane = 1; lane < lanes; ++lane) total += partial[lane];
    }
  }
  for (; next < leaf.size(); ++next) total = combine(std::move(total), static_cast<T>(leaf[next]));
  return total;
}

}  // namespace detail

/// Combines `init` and the elements, in order; `combine` need only be associative. The result has the same bits at
/// every rank count and for every distribution.
template <class Element, class T, class Combine = std::plus<>>
[[nodiscard]] T reduce(global_span<Element> range, T init, Combine combine = {}, call_site site = call_site()) {
  constexpr std::size_t leaf_bytes = std::size_t{32} << 10;
  constexpr std::size_t leaf_size = std::max<std::size_t>(1, leaf_bytes / sizeof(Element));
  if (range.empty()) return init;
  const auto fold = [range, combine](std::uint64_t leaf, std::uint64_t /*next*/, call_site caller) {
    const auto rest = range.subspan(leaf * leaf_size);
    const auto elements = checkout(rest.size() > leaf_size ? rest.first(leaf_size) : rest, read, caller);
    return detail::fold_leaf<T>(elements.span(), combine);
  };
  T total = detail::split<Combine>((range.size() - 1) / leaf_size + 1, 1, detail::located_leaf{site, fold}, combine);
  return combine(std::move(init), std::move(total));
}

}  // namespace tern
