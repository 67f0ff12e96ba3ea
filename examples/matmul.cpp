// C = A B by halving, down to single tiles that OpenBLAS multiplies. A tile is a row-major matrix as it stands, so one
// at home is handed to BLAS in place, and one from another node arrives in one transfer.

#include <cblas.h>

#include <cstdint>
#include <functional>
#include <span>
#include <tern/tern.hpp>
#include <vector>

#include "harness.hpp"

namespace {

using input = tern::matrix_span<const double>;
using output = tern::matrix_span<double>;

/// c += a b. All three have the same square tiles, so their halves fit each other.
void multiply(input a, input b, output c) {
  const auto part = [](input left, input right, output sum) {
    return tern::near(sum.pointer(0, 0), [=] { multiply(left, right, sum); });
  };
  if (c.tiles_down() > 1) {
    const auto [a_top, a_bottom] = a.split_rows();
    const auto [c_top, c_bottom] = c.split_rows();
    tern::parallel_invoke(part(a_top, b, c_top), part(a_bottom, b, c_bottom));
  } else if (c.tiles_across() > 1) {
    const auto [b_left, b_right] = b.split_columns();
    const auto [c_left, c_right] = c.split_columns();
    tern::parallel_invoke(part(a, b_left, c_left), part(a, b_right, c_right));
  } else {
    // Every product adds to the same tile, so they take turns.
    const auto sum = tern::checkout(c, tern::read_write);
    for (std::size_t k = 0; k < a.tiles_across(); ++k) {
      const auto left = tern::checkout(a.tile(0, k), tern::read);
      const auto right = tern::checkout(b.tile(k, 0), tern::read);
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, sum.rows(), sum.columns(), left.columns(), 1.0,
                  left.data(), left.stride(), right.data(), right.stride(), 1.0, sum.data(), sum.stride());
    }
  }
}

/// Small whole numbers, whose products add up exactly in any order. `which` is 0 for A and 1 for B.
std::uint64_t entry(int which, std::size_t i, std::size_t j) {
  const std::uint64_t mixed = (i << 33 | j << 1 | which) * 0x9E3779B97F4A7C15;
  return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 >> 58;
}

tern::global_matrix<double> global_factor(int which, std::size_t n, tern::tile_shape shape) {
  tern::global_matrix<double> made(n, n, shape);
  tern::for_each_tile(made.span(), [which](output tile) {
    const auto view = tern::checkout(tile, tern::write);
    for (std::size_t i = 0; i < tile.rows(); ++i) {
      for (std::size_t j = 0; j < tile.columns(); ++j)
        view(i, j) = entry(which, tile.first_row() + i, tile.first_column() + j);
    }
  });
  return made;
}

std::vector<double> local_factor(int which, std::size_t n) {
  std::vector<double> made(n * n);
  for (std::size_t at = 0; at < made.size(); ++at) made[at] = entry(which, at / n, at % n);
  return made;
}

// The check is Freivalds's: for a vector w of weights, wCw is (wA)(Bw), which takes no matrix product.

std::uint64_t weight(std::size_t index) { return (2 * index + 1) * (index * index * 0x9E3779B97F4A7C16 + 1); }

std::uint64_t weighted(std::size_t i, std::span<const double> row) {
  std::uint64_t sum = 0;
  for (std::size_t j = 0; j < row.size(); ++j) sum += static_cast<std::uint64_t>(row[j]) * weight(j);
  return weight(i) * sum;
}

harness::result expected(std::size_t n) {
  std::uint64_t sum = 0;
  for (std::size_t k = 0; k < n; ++k) {
    std::uint64_t left = 0;
    std::uint64_t right = 0;
    for (std::size_t i = 0; i < n; ++i) {
      left += weight(i) * entry(0, i, k);
      right += entry(1, k, i) * weight(i);
    }
    sum += left * right;
  }
  return {{"checksum", sum}};
}

}  // namespace

int main(int argc, char** argv) {
  int n = 4096;
  int tile = 1024;
  harness::program program("Multiplies two square matrices, with OpenBLAS on their tiles.");
  program.option("-n", n, "Rows and columns", 1, 1 << 20);
  program.option("--tile", tile, "Rows and columns of a tile", 1, 1 << 20);

  const auto parallel = [&](harness::stopwatch& watch) -> harness::result {
    const tern::tile_shape shape{static_cast<std::size_t>(tile), static_cast<std::size_t>(tile)};
    const auto a = global_factor(0, n, shape);
    const auto b = global_factor(1, n, shape);
    tern::global_matrix<double> c(n, n, shape);
    watch.time([&] { multiply(a.span(), b.span(), c.span()); });
    const auto of_row = [c = c.span()](int i) {
      return weighted(i, tern::checkout(c.block(i, 0, 1, c.columns()), tern::read).row(0));
    };
    return {{"checksum", tern::parallel_reduce(0, n, std::uint64_t{0}, of_row, std::plus<>())}};
  };
  const auto serial = [&](harness::stopwatch& watch) -> harness::result {
    const auto a = local_factor(0, n);
    const auto b = local_factor(1, n);
    std::vector<double> c(a.size());
    watch.time([&] {
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.0, a.data(), n, b.data(), n, 1.0, c.data(), n);
    });
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < c.size() / n; ++i) sum += weighted(i, std::span(c).subspan(i * n, n));
    return {{"checksum", sum}};
  };
  return program.main(argc, argv, {parallel, serial, [&] { return expected(n); }});
}
