#pragma once

#include <algorithm>
#include <ranges>
#include <tern/global_vector.hpp>
#include <tern/ownership.hpp>

namespace tern {
namespace detail {

/// Collective. Returns the array and its length; if it cannot be had, every rank throws.
std::pair<address, std::size_t> allocate_together(std::size_t own_count, std::size_t element_size, call_site site);
/// Collective.
void deallocate_together(address at, std::size_t bytes) noexcept;

}  // namespace detail

/// An array that all ranks own together, in `main`. Destroying it is collective, outside `run`.
template <class T>
class collective_array {
  static_assert((detail::require_storable<T>(), true));

 public:
  /// Collective, outside `run`. This rank owns `own_count` elements, after those of the ranks before it. They are not
  /// initialised.
  explicit collective_array(std::size_t own_count, call_site site = call_site()) {
    const auto [at, count] = detail::allocate_together(own_count, sizeof(T), site);
    span_ = {global_ptr<T>::from_address(at), count};
  }
  collective_array(collective_array&& other) noexcept : span_(std::exchange(other.span_, {})) {}
  collective_array& operator=(collective_array other) noexcept {
    std::swap(span_, other.span_);
    return *this;
  }
  ~collective_array() {
    if (!span_.empty()) detail::deallocate_together(span_.data().address(), span_.size_bytes());
  }

  [[nodiscard]] global_span<T> span() const { return span_; }
  [[nodiscard]] std::size_t size() const { return span_.size(); }

 private:
  global_span<T> span_;
};

/// Collective, outside `run`: copies each rank's elements, however many, into one global array in rank order. Every
/// rank owns what it gave, and `tern::local` gives it back.
template <std::ranges::sized_range Range>
[[nodiscard]] auto from_local(const Range& elements, call_site site = call_site()) {
  collective_array<std::ranges::range_value_t<Range>> array(std::ranges::size(elements), site);
  std::ranges::copy(elements, local(array.span(), site).begin());
  barrier();
  return array;
}

}  // namespace tern
