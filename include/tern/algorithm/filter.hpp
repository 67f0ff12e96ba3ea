#pragma once

#include <functional>
#include <tern/detail/regroup.hpp>

namespace tern {
namespace detail {

/// Copies each element that `keeps`, without a branch, and counts them. `to` has room for all.
template <class T, class Keeps>
std::size_t compress(std::span<const T> from, T* to, const Keeps& keeps) {
  std::size_t kept = 0;
#pragma GCC unroll 4
  for (const T& element : from) {
    const bool keep = static_cast<bool>(keeps(element));
    to[kept] = element;
    kept += keep;
  }
  return kept;
}

}  // namespace detail

/// Copies the elements that satisfy `predicate` to the front of `to`, in order, and returns the end of the copies.
/// Throws `std::invalid_argument`, before any change, if they do not fit.
template <class T, detail::readable_as<T> From, class Predicate, class Projection = std::identity>
global_ptr<T> copy_if(global_span<From> from, global_span<T> to, Predicate predicate, Projection projection = {},
                      call_site site = call_site()) {
  const auto arrange = [keeps = detail::projected(std::move(predicate), std::move(projection))](
                           std::span<const T> tile, std::size_t /*first*/, T* kept, std::span<std::size_t> counts,
                           call_site /*caller*/) { counts[0] = detail::compress(tile, kept, keeps); };
  return detail::regroup_in<Predicate, 1, T>(from, to, site, arrange);
}

/// Keeps the first of each run of equal elements, at the front of `range`, and returns their end.
template <detail::writable T, class Equal = std::ranges::equal_to, class Projection = std::identity>
global_ptr<T> unique(global_span<T> range, Equal equal = {}, Projection projection = {}, call_site site = call_site()) {
  const auto arrange = [range, same = detail::projected(std::move(equal), std::move(projection))](
                           std::span<const T> tile, std::size_t first, T* kept, std::span<std::size_t> counts,
                           call_site caller) {
    const std::size_t head = first == 0 || !same(range[{first - 1, caller}].get(), tile[0]);
    const auto differs_from_last = [&same](const T& element) { return !same((&element)[-1], element); };
    kept[0] = tile[0];
    counts[0] = head + detail::compress(tile.subspan(1), kept + head, differs_from_last);
  };
  return detail::regroup_in<Equal, 1, T>(range, range, site, arrange);
}

}  // namespace tern
