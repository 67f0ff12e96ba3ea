#pragma once

#include <tern/detail/tile_grid.hpp>
#include <tern/global_span.hpp>
#include <utility>

namespace tern {

/// A rectangle of a `global_matrix`, or all of it. Capture it by value. Its rows and columns count from its own corner,
/// and an element or a part that lies outside it throws `std::out_of_range`.
template <class T>
class matrix_span {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  constexpr matrix_span() = default;
  constexpr explicit matrix_span(const detail::block& block) : block_(block) {}
  template <class U>
  requires std::is_same_v<const U, T>
  constexpr matrix_span(const matrix_span<U>& other) : block_(other.untyped()) {}

  [[nodiscard]] constexpr std::size_t rows() const { return block_.area.rows; }
  [[nodiscard]] constexpr std::size_t columns() const { return block_.area.columns; }
  [[nodiscard]] constexpr std::size_t size() const { return block_.area.size(); }
  [[nodiscard]] constexpr bool empty() const { return block_.area.empty(); }
  /// Where its corner is in the whole matrix.
  [[nodiscard]] constexpr std::size_t first_row() const { return block_.area.row; }
  [[nodiscard]] constexpr std::size_t first_column() const { return block_.area.column; }

  [[nodiscard]] constexpr global_ptr<T> pointer(std::size_t row, std::size_t column) const {
    const detail::rectangle element = inside("element", {row, column, 1, 1});
    return global_ptr<T>::from_address(block_.address_of(element.row, element.column));
  }
  constexpr global_ref<T> operator()(std::size_t row, std::size_t column, call_site site = call_site()) const {
    return {pointer(row, column), site};
  }

  [[nodiscard]] constexpr matrix_span block(std::size_t row, std::size_t column, std::size_t rows,
                                            std::size_t columns) const {
    return at(inside("block", {row, column, rows, columns}));
  }
  /// Without `margin` rows and columns on every side; empty if that is all of them.
  [[nodiscard]] constexpr matrix_span inner(std::size_t margin) const { return at(block_.area.inner(margin)); }

  /// How many tiles it touches in each direction.
  [[nodiscard]] constexpr std::size_t tiles_down() const { return tiles().rows; }
  [[nodiscard]] constexpr std::size_t tiles_across() const { return tiles().columns; }
  /// What it has of one of those tiles.
  [[nodiscard]] constexpr matrix_span tile(std::size_t down, std::size_t across) const {
    if (down >= tiles_down() || across >= tiles_across())
      detail::throw_outside("tile", {down, across, 1, 1}, tiles_down(), tiles_across());
    return at(block_.grid.piece(block_.area, down * tiles_across() + across));
  }

  /// Top and bottom, cut between tiles. The top gets half of `tiles_down()`, rounded down.
  [[nodiscard]] constexpr std::pair<matrix_span, matrix_span> split_rows() const {
    const std::size_t cut = empty() ? 0 : tile(tiles_down() / 2, 0).first_row() - first_row();
    return {block(0, 0, cut, columns()), block(cut, 0, rows() - cut, columns())};
  }
  /// Left and right, likewise.
  [[nodiscard]] constexpr std::pair<matrix_span, matrix_span> split_columns() const {
    const std::size_t cut = empty() ? 0 : tile(0, tiles_across() / 2).first_column() - first_column();
    return {block(0, 0, rows(), cut), block(0, cut, rows(), columns() - cut)};
  }

  [[nodiscard]] constexpr const detail::block& untyped() const { return block_; }

  template <class Archive>
  void serialize(Archive& archive) {
    auto& [storage, element_size, grid, area] = block_;
    archive(storage, element_size, grid.rows, grid.columns, grid.tile.rows, grid.tile.columns);
    archive(area.row, area.column, area.rows, area.columns);
  }

 private:
  [[nodiscard]] constexpr matrix_span at(const detail::rectangle& area) const { return matrix_span(block_.at(area)); }
  [[nodiscard]] constexpr detail::rectangle tiles() const { return block_.grid.tiles_under(block_.area); }

  /// `part` in the coordinates of the whole matrix.
  [[nodiscard]] constexpr detail::rectangle inside(const char* what, const detail::rectangle& part) const {
    if (part.row > rows() || part.rows > rows() - part.row || part.column > columns() ||
        part.columns > columns() - part.column) {
      detail::throw_outside(what, part, rows(), columns());
    }
    return {first_row() + part.row, first_column() + part.column, part.rows, part.columns};
  }

  detail::block block_;
};

template <class T>
inline constexpr bool holds_no_pointer<matrix_span<T>> = true;

}  // namespace tern
