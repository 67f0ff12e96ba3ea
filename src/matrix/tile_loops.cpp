#include <fmt/core.h>

#include <stdexcept>
#include <tern/tile_loops.hpp>

namespace tern::detail {
namespace {

/// Pieces are numbered in the order of storage.
std::size_t pieces_starting_below(const block& whole, std::size_t index) {
  std::size_t low = 0;
  for (std::size_t high = whole.grid.tiles_under(whole.area).size(); low != high;) {
    const std::size_t middle = low + (high - low) / 2;
    const rectangle piece = whole.grid.piece(whole.area, middle);
    if (whole.grid.index_of(piece.row, piece.column) < index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

index_run pieces_starting_in(const block& whole, index_run indices) {
  return {pieces_starting_below(whole, indices.first), pieces_starting_below(whole, indices.last)};
}

void require_equal_shapes(const char* call, const block& first, const block& second) {
  if (first.area.rows == second.area.rows && first.area.columns == second.area.columns) return;
  throw std::invalid_argument(fmt::format("tern::{} was given matrix spans of {} by {} and of {} by {}", call,
                                          first.area.rows, first.area.columns, second.area.rows, second.area.columns));
}

void check_stencil(const block& from, const block& to, std::size_t halo) {
  require_equal_shapes("stencil", from, to);
  if (from.area.empty()) return;
  const block reached = with_halo(from, halo);
  if (from.storage == to.storage && !reached.area.overlap(to.area).empty())
    throw std::invalid_argument("tern::stencil cannot write the elements that it reads; give it a second matrix");
}

std::array<rectangle, 5> core_and_rim(const block& part, std::size_t halo) {
  const rectangle& area = part.area;
  if (in_place(with_halo(part, halo)) != nullptr) return {area};
  const rectangle core = area.overlap(part.grid.tile_around(area.row, area.column).inner(halo));
  if (core.empty() || in_place(with_halo(part.at(core), halo)) == nullptr) return {area};
  // The sides come last, when the core has brought their rows into the processor's cache.
  return {{{area.row, area.column, core.row - area.row, area.columns},
           core,
           {core.end_row(), area.column, area.end_row() - core.end_row(), area.columns},
           {core.row, area.column, core.rows, core.column - area.column},
           {core.row, core.end_column(), core.rows, area.end_column() - core.end_column()}}};
}

}  // namespace tern::detail
