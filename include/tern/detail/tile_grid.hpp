#pragma once

#include <algorithm>
#include <cstddef>
#include <tern/detail/address.hpp>

namespace tern {

/// The rows and columns of a matrix's tiles. Those at its bottom and right edges may be smaller.
struct tile_shape {
  std::size_t rows = 256;
  std::size_t columns = 256;
};

namespace detail {

struct rectangle {
  std::size_t row = 0;
  std::size_t column = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] constexpr std::size_t end_row() const { return row + rows; }
  [[nodiscard]] constexpr std::size_t end_column() const { return column + columns; }
  [[nodiscard]] constexpr std::size_t size() const { return rows * columns; }
  [[nodiscard]] constexpr bool empty() const { return rows == 0 || columns == 0; }

  [[nodiscard]] constexpr rectangle overlap(const rectangle& other) const {
    const std::size_t top = std::max(row, other.row);
    const std::size_t left = std::max(column, other.column);
    return {top, left, std::max(top, std::min(end_row(), other.end_row())) - top,
            std::max(left, std::min(end_column(), other.end_column())) - left};
  }
  /// Without `margin` rows and columns on every side; empty if that is all of them.
  [[nodiscard]] constexpr rectangle inner(std::size_t margin) const {
    if (margin > std::min(rows, columns) / 2) return {row, column, 0, 0};
    return {row + margin, column + margin, rows - 2 * margin, columns - 2 * margin};
  }
};

/// Where a matrix keeps its elements: tile after tile, left to right and then down, each tile row by row. Nothing is
/// padded, so a row of tiles starts where it would in a row-major matrix, and a tile's stride is its own width.
struct tile_grid {
  std::size_t rows = 0;
  std::size_t columns = 0;
  /// At least 1 by 1, and otherwise no larger than the matrix.
  tile_shape tile{1, 1};

  [[nodiscard]] constexpr rectangle whole() const { return {0, 0, rows, columns}; }

  [[nodiscard]] constexpr rectangle tile_around(std::size_t row, std::size_t column) const {
    return whole().overlap({row - row % tile.rows, column - column % tile.columns, tile.rows, tile.columns});
  }
  [[nodiscard]] constexpr std::size_t index_of(std::size_t row, std::size_t column) const {
    const rectangle around = tile_around(row, column);
    return around.row * columns + around.column * around.rows + (row - around.row) * around.columns +
           (column - around.column);
  }

  /// The tiles that `area` touches, counted in tiles.
  [[nodiscard]] constexpr rectangle tiles_under(const rectangle& area) const {
    if (area.empty()) return {};
    const std::size_t top = area.row / tile.rows;
    const std::size_t left = area.column / tile.columns;
    return {top, left, (area.end_row() - 1) / tile.rows + 1 - top, (area.end_column() - 1) / tile.columns + 1 - left};
  }
  /// What `area` has of the `number`th tile that it touches, in the order of storage.
  [[nodiscard]] constexpr rectangle piece(const rectangle& area, std::size_t number) const {
    const rectangle tiles = tiles_under(area);
    return area.overlap({(tiles.row + number / tiles.columns) * tile.rows,
                         (tiles.column + number % tiles.columns) * tile.columns, tile.rows, tile.columns});
  }
};

/// A rectangle of a matrix of any element type.
struct block {
  address storage = 0;
  std::size_t element_size = 0;
  tile_grid grid{};
  rectangle area{};

  [[nodiscard]] constexpr address address_of(std::size_t row, std::size_t column) const {
    return storage + grid.index_of(row, column) * element_size;
  }
  [[nodiscard]] constexpr block at(const rectangle& other) const { return {storage, element_size, grid, other}; }
};

/// A whole matrix, whose elements become copies of `value` unless that is null. Each rank gets a run of whole tiles.
block allocate_matrix(std::size_t rows, std::size_t columns, tile_shape tile, std::size_t element_size,
                      const void* value, call_site site);

/// Throws `std::out_of_range` for `wanted`, which does not lie inside `rows` by `columns`.
[[noreturn]] void throw_outside(const char* what, const rectangle& wanted, std::size_t rows, std::size_t columns);

}  // namespace detail
}  // namespace tern
