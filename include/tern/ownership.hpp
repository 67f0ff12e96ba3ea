#pragma once

#include <stdexcept>
#include <tern/checkout.hpp>
#include <tern/runtime.hpp>

namespace tern {
namespace detail {

struct byte_run {
  address begin;
  std::size_t size;
};

/// The first run of the range that `rank` owns, or an empty one at the range's end.
byte_run first_owned(address at, std::size_t bytes, int rank);

}  // namespace detail

/// The first run of consecutive elements of `range` that `rank` owns, or an empty span at the end of `range`.
/// Unless the array is block-cyclic, there is no other.
template <class T>
[[nodiscard]] global_span<T> first_owned(global_span<T> range, int rank) {
  const detail::byte_run run = detail::first_owned(range.data().address(), range.size_bytes(), rank);
  return {global_ptr<T>::from_address(run.begin), run.size / sizeof(T)};
}

/// A view of the elements of `range` that this rank owns, in place. It is writable unless they are const.
/// Throws `std::invalid_argument` if they are not consecutive, as in most of a block-cyclic array.
template <class T>
[[nodiscard]] auto local(global_span<T> range, call_site site = call_site()) {
  const global_span<T> own = first_owned(range, rank());
  if (!first_owned(global_span<T>(own.end(), range.end()), rank()).empty()) {
    throw std::invalid_argument(
        "tern::local needs this rank's elements to be consecutive; walk a block-cyclic array with tern::first_owned");
  }
  return checkout(own, access_tag < std::is_const_v<T> ? access::read : access::read_write > (), site);
}

}  // namespace tern
