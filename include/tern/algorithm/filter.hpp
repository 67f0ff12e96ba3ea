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
    const bool keep = std::invoke(keeps, element);
    to[kept] = element;
    kept += keep;
  }
  return kept;
}

}  // namespace detail

/// Copies the elements that satisfy `predicate` to the front of `to`, in order, and returns the end of the copies.
/// Throws `std::out_of_range`, before any change, if they do not fit.
template <class From, class T, std::predicate<const T&> Predicate>
requires std::same_as<std::remove_const_t<From>, T> global_ptr<T> copy_if(global_span<From> from, global_span<T> to,
                                                                          Predicate predicate,
                                                                          call_site site = call_site()) {
  return detail::regroup_in<Predicate, 1, T>(
      from, to, site,
      [predicate](std::span<const T> tile, std::size_t /*first*/, T* kept, std::span<std::size_t> counts,
                  call_site /*caller*/) { counts[0] = detail::compress(tile, kept, predicate); });
}

/// Keeps the first of each run of equal elements, at the front of `range`, and returns their end.
template <class T, std::predicate<const T&, const T&> Equal = std::ranges::equal_to>
requires(!std::is_const_v<T>) global_ptr<T> unique(global_span<T> range, Equal equal = {},
                                                   call_site site = call_site()) {
  return detail::regroup_in<Equal, 1, T>(
      range, range, site,
      [range, equal](std::span<const T> tile, std::size_t first, T* kept, std::span<std::size_t> counts,
                     call_site caller) {
        const std::size_t head = first == 0 || !equal(range[{first - 1, caller}].get(), tile[0]);
        kept[0] = tile[0];
        counts[0] = head + detail::compress(tile.subspan(1), kept + head,
                                            [&equal](const T& element) { return !equal((&element)[-1], element); });
      });
}

}  // namespace tern
