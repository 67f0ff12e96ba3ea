#pragma once

#include <functional>
#include <tern/algorithm/transform.hpp>
#include <tern/allocate.hpp>
#include <tern/global_span.hpp>
#include <utility>

namespace tern {

/// Owns an array in the global heap. Tasks capture its `span()`; a task may also return the vector itself.
/// It changes size as `std::vector` does, for one task at a time. If the heap is full it stays as it was.
template <class T>
class global_vector {
  static_assert((detail::require_storable<T>(), true));

 public:
  using value_type = T;
  using size_type = std::size_t;

  /// The elements, with what it takes to free and to grow them.
  struct allocation : global_span<T> {
    size_type capacity = 0;
    distribution::kind how = distribution::kind::automatic;
    size_type block_elements = 0;
  };

  global_vector() = default;
  explicit global_vector(size_type size, const distribution& spread = {}, call_site site = call_site())
      : global_vector(size, T(), spread, site) {}
  /// Each owner fills its own part.
  global_vector(size_type size, const T& value, const distribution& spread = {}, call_site site = call_site())
      : held_(allocated(size, spread, &value, site)) {}

  global_vector(global_vector&& other) noexcept : held_(std::exchange(other.held_, {})) {}
  global_vector& operator=(global_vector other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~global_vector() { deallocate(data(), capacity()); }

  /// A copy whose elements have the same owners.
  [[nodiscard]] global_vector clone(call_site site = call_site()) const {
    global_vector copy = copied(size(), distribution::like(span()), site);
    copy.held_.how = held_.how;
    copy.held_.block_elements = held_.block_elements;
    return copy;
  }

  [[nodiscard]] global_span<T> span() { return held_; }
  [[nodiscard]] global_span<const T> span() const { return {data(), size()}; }
  [[nodiscard]] global_ptr<T> data() { return held_.data(); }
  [[nodiscard]] global_ptr<const T> data() const { return held_.data(); }
  [[nodiscard]] size_type size() const { return held_.size(); }
  [[nodiscard]] size_type capacity() const { return held_.capacity; }
  [[nodiscard]] bool empty() const { return held_.empty(); }
  global_ref<T> operator[](detail::located<size_type> index) { return span()[index]; }
  global_ref<const T> operator[](detail::located<size_type> index) const { return span()[index]; }

  void reserve(size_type count, call_site site = call_site()) {
    if (count > capacity()) reallocate(count, site);
  }
  void shrink_to_fit(call_site site = call_site()) {
    if (size() < capacity()) reallocate(size(), site);
  }
  void resize(size_type count, const T& value = T(), call_site site = call_site()) {
    // Growing by an eighth at least keeps a series of small steps linear, and the ranks' parts nearly even.
    if (count > capacity()) reallocate(std::max(count, capacity() + capacity() / 8), site);
    if (count > size()) tern::fill(global_span<T>(held_.end(), count - size()), value, site);
    set_size(count);
  }
  void push_back(const T& value, call_site site = call_site()) {
    if (size() == capacity()) reallocate(std::max<size_type>(2 * size(), 8), site);
    held_.end().put(value, site);
    set_size(size() + 1);
  }
  void pop_back() {
    if (empty()) detail::throw_out_of_range("count", 1, 0);
    set_size(size() - 1);
  }
  void clear() { set_size(0); }

  using detail_handle = allocation;
  /// Gives up the array, which the caller then has a vector `adopt`, or frees by its capacity.
  [[nodiscard]] allocation hand_over() && { return std::exchange(held_, {}); }
  [[nodiscard]] static global_vector adopt(global_span<T> whole_allocation) {
    return adopt(allocation{whole_allocation, whole_allocation.size()});
  }
  template <std::same_as<allocation> Allocation>
  [[nodiscard]] static global_vector adopt(const Allocation& handed_over) {
    global_vector vector;
    vector.held_ = handed_over;
    return vector;
  }

 private:
  static allocation allocated(size_type count, const distribution& spread, const T* value, call_site site) {
    using kind = distribution::kind;
    const bool fits_one_size = spread.how == kind::counts || spread.how == kind::like;
    return {{global_ptr<T>::from_address(detail::allocate(count, sizeof(T), spread, value, site)), count},
            count,
            fits_one_size ? kind::block : spread.how,
            spread.elements};
  }

  [[nodiscard]] global_vector copied(size_type room, const distribution& spread, call_site site) const {
    global_vector copy = adopt(allocated(room, spread, nullptr, site));
    copy.set_size(size());
    tern::transform(span(), copy.span(), std::identity(), site);
    return copy;
  }
  [[gnu::noinline]] void reallocate(size_type room, call_site site) {
    *this = copied(room, {held_.how, held_.block_elements}, site);
  }
  void set_size(size_type count) { static_cast<global_span<T>&>(held_) = {data(), count}; }

  allocation held_;
};

}  // namespace tern
