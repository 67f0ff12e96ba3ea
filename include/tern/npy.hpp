#pragma once

#include <string>
#include <tern/detail/shared_file.hpp>
#include <tern/global_matrix.hpp>
#include <tern/global_vector.hpp>
#include <vector>

/// Arrays as NumPy's .npy files. A task calls these, and every rank reads or writes its own part. A file that cannot be
/// read or written, or that holds something else than was asked for, throws `tern::error`.
namespace tern {
namespace detail {

/// An element as NumPy names it.
struct npy_type {
  /// b, i, u, f or c.
  char kind;
  std::size_t size;

  friend bool operator==(npy_type, npy_type) = default;
};

template <class T>
constexpr npy_type npy_type_of() {
  if constexpr (complex_number<T>) {
    static_assert(std::is_floating_point_v<decltype(T().imag())>, "NumPy has no complex integers");
    return {'c', sizeof(T)};
  } else {
    static_assert(std::is_arithmetic_v<T>, "a .npy file holds bool, integers, floating-point or complex numbers");
    return {std::is_same_v<T, bool>       ? 'b'
            : std::is_floating_point_v<T> ? 'f'
            : std::is_signed_v<T>         ? 'i'
                                          : 'u',
            sizeof(T)};
  }
}

/// A span is a matrix of one row.
template <class T>
block as_row(global_span<T> range) {
  const tile_grid grid{1, range.size(), {1, std::max<std::size_t>(1, range.size())}};
  return {range.data().address(), sizeof(T), grid, grid.whole()};
}

enum class npy_form { vector, matrix };

void save_npy(const std::string& path, const block& from, npy_type type, npy_form form, call_site site);

/// A file that is known to be whole, and to hold elements of one type in one form.
class npy_source {
 public:
  npy_source(const std::string& path, npy_type type, npy_form form);

  [[nodiscard]] std::size_t rows() const { return layout_.rows; }
  [[nodiscard]] std::size_t columns() const { return layout_.columns; }
  /// Throws unless `to` has the file's rows and columns.
  void read(const block& to, call_site site) const;

  struct layout {
    npy_type type;
    std::uint64_t data_offset;
    std::size_t rows;
    std::size_t columns;
    bool column_major;
    bool swapped;
  };

 private:
  shared_file file_;
  npy_form form_;
  layout layout_;
};

}  // namespace detail

/// Writes an array of one dimension. The file appears whole or not at all: until then, one of that name stays as it is.
template <class T>
void save(const std::string& path, global_span<T> from, call_site site = call_site()) {
  detail::save_npy(path, detail::as_row(from), detail::npy_type_of<std::remove_const_t<T>>(), detail::npy_form::vector,
                   site);
}

/// Writes an array of two dimensions, likewise.
template <class T>
void save(const std::string& path, const matrix_span<T>& from, call_site site = call_site()) {
  detail::save_npy(path, from.untyped(), detail::npy_type_of<std::remove_const_t<T>>(), detail::npy_form::matrix, site);
}

/// Fills `to`, which has as many elements as the file. An array of several dimensions comes row after row.
template <class T>
requires(!std::is_const_v<T>) void load(const std::string& path, global_span<T> to, call_site site = call_site()) {
  detail::npy_source(path, detail::npy_type_of<T>(), detail::npy_form::vector).read(detail::as_row(to), site);
}

/// Fills `to`, which has the file's rows and columns.
template <class T>
requires(!std::is_const_v<T>) void load(const std::string& path, const matrix_span<T>& to,
                                        call_site site = call_site()) {
  detail::npy_source(path, detail::npy_type_of<T>(), detail::npy_form::matrix).read(to.untyped(), site);
}

template <class T>
[[nodiscard]] global_vector<T> load(const std::string& path, distribution spread = {}, call_site site = call_site()) {
  const detail::npy_source file(path, detail::npy_type_of<T>(), detail::npy_form::vector);
  global_vector<T> elements(file.columns(), spread, site);
  file.read(detail::as_row(elements.span()), site);
  return elements;
}

template <class T>
[[nodiscard]] global_matrix<T> load_matrix(const std::string& path, tile_shape tile = {},
                                           call_site site = call_site()) {
  const detail::npy_source file(path, detail::npy_type_of<T>(), detail::npy_form::matrix);
  global_matrix<T> matrix(file.rows(), file.columns(), tile, site);
  file.read(matrix.span().untyped(), site);
  return matrix;
}

/// The dimensions of the array in a file. It needs no runtime.
[[nodiscard]] std::vector<std::size_t> npy_shape(const std::string& path);

}  // namespace tern
