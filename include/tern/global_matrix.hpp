#pragma once

#include <tern/allocate.hpp>
#include <tern/matrix_span.hpp>
#include <tern/matrix_view.hpp>
#include <utility>

namespace tern {

/// Owns a matrix in the global heap, stored in row-major tiles of which each rank has a run. Tasks capture its
/// `span()`; a task may also return the matrix itself. Matrices of one size and tile shape have the same owners.
template <class T>
class global_matrix {
  static_assert((detail::require_storable<T>(), true));

 public:
  using value_type = T;

  global_matrix() = default;
  global_matrix(std::size_t rows, std::size_t columns, tile_shape tile = {}, call_site site = call_site())
      : global_matrix(rows, columns, T(), tile, site) {}
  /// Each owner fills its own part.
  global_matrix(std::size_t rows, std::size_t columns, const T& value, tile_shape tile = {},
                call_site site = call_site())
      : span_(detail::allocate_matrix(rows, columns, tile, sizeof(T), &value, site)) {}

  global_matrix(global_matrix&& other) noexcept : span_(std::exchange(other.span_, {})) {}
  global_matrix& operator=(global_matrix other) noexcept {
    std::swap(span_, other.span_);
    return *this;
  }
  ~global_matrix() { deallocate(elements().data(), size()); }

  [[nodiscard]] matrix_span<T> span() { return span_; }
  [[nodiscard]] matrix_span<const T> span() const { return span_; }
  /// Every element once, tile after tile, for the algorithms to which their order does not matter.
  [[nodiscard]] global_span<T> elements() { return storage(); }
  [[nodiscard]] global_span<const T> elements() const { return storage(); }

  [[nodiscard]] std::size_t rows() const { return span_.rows(); }
  [[nodiscard]] std::size_t columns() const { return span_.columns(); }
  [[nodiscard]] std::size_t size() const { return span_.size(); }
  [[nodiscard]] bool empty() const { return span_.empty(); }

  global_ref<T> operator()(std::size_t row, std::size_t column, call_site site = call_site()) {
    return span()(row, column, site);
  }
  global_ref<const T> operator()(std::size_t row, std::size_t column, call_site site = call_site()) const {
    return span()(row, column, site);
  }

  using detail_handle = matrix_span<T>;
  /// Gives up the matrix, which the caller then has another `adopt`.
  [[nodiscard]] matrix_span<T> hand_over() && { return std::exchange(span_, {}); }
  [[nodiscard]] static global_matrix adopt(const matrix_span<T>& whole_matrix) {
    global_matrix matrix;
    matrix.span_ = whole_matrix;
    return matrix;
  }

 private:
  [[nodiscard]] global_span<T> storage() const {
    return {global_ptr<T>::from_address(span_.untyped().storage), size()};
  }

  matrix_span<T> span_;
};

}  // namespace tern
