#pragma once

#include <tern/allocate.hpp>
#include <tern/global_span.hpp>
#include <utility>

namespace tern {

/// Owns an array in the global heap. Tasks capture its `span()`; a task may also return the vector itself.
template <class T>
class global_vector {
  static_assert((detail::require_storable<T>(), true));

 public:
  using value_type = T;
  using size_type = std::size_t;

  global_vector() = default;
  explicit global_vector(size_type size, distribution spread = {}, call_site site = call_site())
      : global_vector(size, T(), spread, site) {}
  /// Each owner fills its own part.
  global_vector(size_type size, const T& value, distribution spread = {}, call_site site = call_site())
      : span_(global_ptr<T>::from_address(detail::allocate(size, sizeof(T), spread, &value, site)), size) {}

  global_vector(global_vector&& other) noexcept : span_(std::exchange(other.span_, {})) {}
  global_vector& operator=(global_vector other) noexcept {
    std::swap(span_, other.span_);
    return *this;
  }
  ~global_vector() { deallocate(data(), size()); }

  [[nodiscard]] global_span<T> span() { return span_; }
  [[nodiscard]] global_span<const T> span() const { return span_; }
  [[nodiscard]] global_ptr<T> data() { return span_.data(); }
  [[nodiscard]] global_ptr<const T> data() const { return span_.data(); }
  [[nodiscard]] size_type size() const { return span_.size(); }
  [[nodiscard]] bool empty() const { return span_.empty(); }
  global_ref<T> operator[](detail::located<size_type> index) { return span()[index]; }
  global_ref<const T> operator[](detail::located<size_type> index) const { return span()[index]; }

  using detail_handle = global_span<T>;
  /// Gives up the array, which the caller then frees or has a vector `adopt`.
  [[nodiscard]] global_span<T> hand_over() && { return std::exchange(span_, {}); }
  [[nodiscard]] static global_vector adopt(global_span<T> whole_allocation) {
    global_vector vector;
    vector.span_ = whole_allocation;
    return vector;
  }

 private:
  global_span<T> span_;
};

}  // namespace tern
