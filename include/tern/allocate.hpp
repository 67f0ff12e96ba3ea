#pragma once

#include <tern/global_ptr.hpp>

namespace tern {

/// Which ranks are home to an array's elements.
struct distribution {
  enum class kind { automatic, local, block, block_cyclic };

  /// All on the allocating rank.
  static constexpr distribution local() { return {kind::local, 0}; }
  /// One equal run of elements a rank, in rank order.
  static constexpr distribution block() { return {kind::block, 0}; }
  /// Runs of `elements`, dealt to the ranks in turn.
  static constexpr distribution block_cyclic(std::size_t elements) { return {kind::block_cyclic, elements}; }

  /// The default is `local` below this many bytes, and `block` from there.
  static constexpr std::size_t spread_from = std::size_t{64} << 10;

  kind how = kind::automatic;
  std::size_t block_elements = 0;
};

namespace detail {

/// Objects up to this size come from the allocating rank's size classes, without a lock.
inline constexpr std::size_t small_object_limit = 4096;

address allocate_small(std::size_t bytes);
/// Every element becomes a copy of `value`, unless that is null.
address allocate(std::size_t count, std::size_t element_size, distribution spread, const void* value, call_site site);
void deallocate(address at, std::size_t bytes);

}  // namespace detail

/// Room for `count` elements, not initialised; null for none. Any task or rank may call it, alone.
/// Throws `std::bad_alloc` when the heap is full, and the program can go on.
template <class T>
[[nodiscard]] global_ptr<T> allocate(std::size_t count = 1, distribution spread = {}, call_site site = call_site()) {
  detail::require_storable<T>();
  const bool small = count - 1 < detail::small_object_limit / sizeof(T) && spread.how == distribution::kind::automatic;
  return global_ptr<T>::from_address(small ? detail::allocate_small(count * sizeof(T))
                                           : detail::allocate(count, sizeof(T), spread, nullptr, site));
}

/// Frees what `allocate<T>(count)` returned, from any rank.
template <class T>
void deallocate(global_ptr<T> pointer, std::size_t count = 1) {
  if (pointer) detail::deallocate(pointer.address(), count * sizeof(T));
}

}  // namespace tern
