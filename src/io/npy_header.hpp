#pragma once

#include <string>
#include <tern/npy.hpp>
#include <vector>

#include "src/io/input_file.hpp"

namespace tern::io {

/// What stands before the elements of a .npy file.
struct npy_header {
  /// Throws `tern::error` unless the file is one whole array of numbers, in version 1, 2 or 3 of the format.
  static npy_header read(const input_file& file);
  /// In version 1, for this machine's byte order and row-major elements.
  static std::string encode(detail::npy_type type, const std::vector<std::size_t>& shape);

  detail::npy_type type{};
  std::vector<std::size_t> shape;
  /// The product of the shape.
  std::size_t count = 1;
  bool column_major = false;
  /// The file's byte order is not this machine's.
  bool swapped = false;
  std::uint64_t data_offset = 0;
};

/// As NumPy prints it: `float64`.
std::string name_of(detail::npy_type type);
/// As Python prints it: `(3,)` or `(2, 5)`.
std::string text_of(const std::vector<std::size_t>& shape);

}  // namespace tern::io
