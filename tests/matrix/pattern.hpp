#pragma once

#include <random>

#include "../runtime/support.hpp"

/// Matrices whose elements tell where they are.
namespace test {

struct sizes {
  std::size_t rows;
  std::size_t columns;
  tern::tile_shape tile;
};

/// Ragged edges, one tile, fewer tiles than ranks, tiles of one element, bands, and enough rows for whole ones a rank.
inline constexpr sizes shapes[] = {{1, 1, {}},       {5, 7, {}},        {9, 8, {5, 8}},   {4, 5, {1, 1}},
                                   {37, 29, {8, 5}}, {41, 23, {4, 99}}, {6, 50, {99, 7}}, {131, 17, {4, 6}}};

constexpr long pattern(std::size_t row, std::size_t column) { return static_cast<long>(1000 * row + column + 1); }

inline tern::global_matrix<long> patterned(const sizes& shape) {
  tern::global_matrix<long> made(shape.rows, shape.columns, shape.tile);
  for (std::size_t row = 0; row < shape.rows; ++row) {
    for (std::size_t column = 0; column < shape.columns; ++column) made(row, column) = pattern(row, column);
  }
  return made;
}

/// Whether each element is `wanted(row, column)`. It reads them one by one, and so relies on no view.
template <class T, class Wanted>
bool holds(const tern::global_matrix<T>& matrix, Wanted wanted) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t column = 0; column < matrix.columns(); ++column) {
      if (!(matrix(row, column).get() == wanted(row, column))) return false;
    }
  }
  return true;
}

template <class T>
bool covers(tern::matrix_span<T> part, std::size_t row, std::size_t column) {
  return row - part.first_row() < part.rows() && column - part.first_column() < part.columns();
}

/// It may be empty.
template <class T>
tern::matrix_span<T> random_block(tern::matrix_span<T> whole, std::minstd_rand& random) {
  const std::size_t rows = random() % (whole.rows() + 1);
  const std::size_t columns = random() % (whole.columns() + 1);
  const std::size_t row = random() % (whole.rows() - rows + 1);
  return whole.block(row, random() % (whole.columns() - columns + 1), rows, columns);
}

}  // namespace test
