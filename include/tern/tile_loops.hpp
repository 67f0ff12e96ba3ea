#pragma once

#include <array>
#include <concepts>
#include <tern/detail/owners.hpp>
#include <tern/matrix_view.hpp>

namespace tern {

/// What the kernel of a `stencil` sees: `at(0, 0)` is an element, `at(-1, 0)` the one above it, and `at(0, 1)` the one
/// to its right. Offsets beyond the halo are not checked.
template <class T>
class neighbourhood {
 public:
  neighbourhood(const T* centre, std::ptrdiff_t stride, std::size_t row, std::size_t column)
      : centre_(centre), stride_(stride), row_(row), column_(column) {}

  const T& operator()(std::ptrdiff_t down, std::ptrdiff_t right) const { return centre_[down * stride_ + right]; }
  /// Where the element is in the whole matrix.
  [[nodiscard]] std::size_t row() const { return row_; }
  [[nodiscard]] std::size_t column() const { return column_; }

 private:
  const T* centre_;
  std::ptrdiff_t stride_;
  std::size_t row_;
  std::size_t column_;
};

namespace detail {

/// The numbers, as `tile_grid::piece` takes them, of the pieces of `whole` that start at one of `indices` of storage.
index_run pieces_starting_in(const block& whole, index_run indices);

/// Throws `std::invalid_argument` unless both have the same rows and columns.
void require_equal_shapes(const char* call, const block& first, const block& second);
/// Throws unless `from` has the shape of `to` and a halo, neither of which overlaps `to`.
void check_stencil(const block& from, const block& to, std::size_t halo);

/// Cuts `part`, not empty, into the largest rectangle that has its halo in place, and the strips around that, whose
/// halos have to be copied. Some of the five may be empty.
std::array<rectangle, 5> core_and_rim(const block& part, std::size_t halo);

/// The part of `other` that lies in it as `part` lies in `whole`.
template <class T>
matrix_span<T> counterpart(const rectangle& part, const rectangle& whole, const matrix_span<T>& other) {
  return other.block(part.row - whole.row, part.column - whole.column, part.rows, part.columns);
}

/// Calls `leaf(piece, site)` for what `whole` has of each tile, starting on the tile's owner. A piece goes to another
/// node only if it takes longer to run than `moved_bytes` an element take to move.
template <class Label, class T, class Leaf>
void for_each_piece(const matrix_span<T>& whole, std::size_t moved_bytes, call_site site, Leaf leaf) {
  if (whole.empty()) return;
  const global_span<T> extent(whole.pointer(0, 0), whole.pointer(whole.rows() - 1, whole.columns() - 1) + 1);
  const auto walk = [all = whole.untyped(), moved_bytes, leaf = std::move(leaf)](share own, call_site caller) {
    const std::size_t origin = all.grid.index_of(all.area.row, all.area.column);
    const index_run pieces = pieces_starting_in(all, {origin + own.first, origin + own.last});
    auto visit = [all, leaf](std::size_t number, std::size_t /*next*/, call_site line) {
      leaf(matrix_span<T>(all.at(all.grid.piece(all.area, number))), line);
    };
    const pace one_by_one{all.area.size() / all.grid.tiles_under(all.area).size() * moved_bytes, 1, 1};
    share_loop<Label, decltype(visit)>({pieces.first, pieces.last}, one_by_one, visit).run(0, pieces.size(), caller);
    return std::monostate{};
  };
  on_owners<Label>(owners(extent), site, walk);
}

/// The processor's own prefetcher stops at the end of every page.
[[gnu::always_inline]] inline void fetch_next_page(const void* at) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + 4096));
}

/// Out of line for the sake of `__restrict`. With that and a fixed count, -O2 vectorises the innermost loop.
template <class From, class To, class Kernel>
[[gnu::noinline]] void sweep(const From* in, std::size_t in_stride, To* __restrict out, std::size_t out_stride,
                             rectangle area, halo reach, const Kernel& kernel) {
  constexpr std::size_t line = std::max<std::size_t>(1, 64 / std::max(sizeof(From), sizeof(To)));
  for (std::size_t row = area.row; row < area.end_row(); ++row, in += in_stride, out += out_stride) {
    const auto value = [&](std::size_t column) -> To {
      return kernel(neighbourhood<From>(in + column, in_stride, row, area.column + column));
    };
    std::size_t column = 0;
    for (; column + line <= area.columns; column += line) {
      fetch_next_page(in + reach.width * in_stride + column);
      fetch_next_page(out + column);
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < line; ++lane) out[column + lane] = value(column + lane);
    }
    for (; column < area.columns; ++column) out[column] = value(column);
  }
}

template <class From, class To, class Kernel>
void apply_kernel(const matrix_span<const From>& from, const matrix_span<To>& to, halo reach, const Kernel& kernel,
                  call_site site) {
  const auto source = checkout(from, read, reach, site);
  const auto target = checkout(to, write, site);
  sweep(source.data(), source.stride(), target.data(), target.stride(), from.untyped().area, reach, kernel);
}

}  // namespace detail

/// Calls `body(tile)` for what `area` has of each tile, starting on the tile's owner. The body is copied, and travels
/// as a closure does.
template <class T, std::invocable<matrix_span<T>> Body>
void for_each_tile(const matrix_span<T>& area, Body body, call_site site = call_site()) {
  detail::for_each_piece<Body>(
      area, sizeof(T), site, [body = std::move(body)](const matrix_span<T>& tile, call_site /*line*/) { body(tile); });
}

/// Calls `body(tile, same)`, where `same` is the same part of `other`, which has the shape of `area`.
template <class T, class U, std::invocable<matrix_span<T>, matrix_span<U>> Body>
void for_each_tile(const matrix_span<T>& area, const matrix_span<U>& other, Body body, call_site site = call_site()) {
  detail::require_equal_shapes("for_each_tile", area.untyped(), other.untyped());
  detail::for_each_piece<Body>(
      area, sizeof(T) + sizeof(U), site,
      [whole = area.untyped().area, other, body = std::move(body)](const matrix_span<T>& tile, call_site /*line*/) {
        body(tile, detail::counterpart(tile.untyped().area, whole, other));
      });
}

/// Sets each element of `to` to `kernel(at)`, where `at` is the neighbourhood of the same element of `from`. `from` has
/// the shape of `to`, and the halo `reach` inside its matrix. Tiles are read in place, and only their rims are copied.
template <class From, class To, std::invocable<neighbourhood<std::remove_const_t<From>>> Kernel>
void stencil(const matrix_span<From>& from, const matrix_span<To>& to, halo reach, Kernel kernel,
             call_site site = call_site()) {
  detail::check_stencil(from.untyped(), to.untyped(), reach.width);
  // A tile that leaves its node is moved row by row, at about half the speed of one run.
  constexpr std::size_t moved_bytes = 2 * (sizeof(From) + sizeof(To));
  detail::for_each_piece<Kernel>(
      to, moved_bytes, site,
      [from = from.untyped(), whole = to.untyped().area, reach, kernel = std::move(kernel)](const matrix_span<To>& tile,
                                                                                            call_site line) {
        using source = matrix_span<const From>;
        const detail::block same = detail::counterpart(tile.untyped().area, whole, source(from)).untyped();
        for (const detail::rectangle& part : detail::core_and_rim(same, reach.width)) {
          if (part.empty()) continue;
          detail::apply_kernel(source(from.at(part)), detail::counterpart(part, same.area, tile), reach, kernel, line);
        }
      });
}

}  // namespace tern
