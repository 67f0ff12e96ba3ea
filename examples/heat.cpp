// Heat spreads over a square plate: a five-point stencil from one global matrix to another. The program names no rank
// and sends no halo. Each tile is computed where it lives, and only the rows between two ranks' tiles move.
//
//   heat -n 512 --steps 2000 --save plate.npy --every 500
//   heat -n 512 --steps 4000 --restart plate.npy --picture plate.png

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <tern/tern.hpp>
#include <utility>

#include "harness.hpp"
#include "plate.hpp"

namespace {

using matrix = tern::global_matrix<double>;

matrix initial_plate(std::size_t n) {
  // Tiles as wide as the plate have no columns to exchange, and each of their halos is one run of memory.
  matrix made(n, n, tern::tile_shape{32, n});
  tern::for_each_tile(made.span(), [n](tern::matrix_span<double> tile) {
    const auto view = tern::checkout(tile, tern::write);
    for (std::size_t i = 0; i < tile.rows(); ++i) {
      for (std::size_t j = 0; j < tile.columns(); ++j)
        view(i, j) = plate::initial(tile.first_row() + i, tile.first_column() + j, n);
    }
  });
  return made;
}

/// `now` holds the result, and `spare` has the same edges.
void advance(matrix& now, matrix& spare, std::int64_t steps) {
  for (std::int64_t step = 0; step < steps; ++step) {
    tern::stencil(now.span().inner(1), spare.span().inner(1), tern::halo{1}, [](tern::neighbourhood<double> at) {
      return plate::relaxed(at(0, 0), at(-1, 0), at(1, 0), at(0, -1), at(0, 1));
    });
    std::swap(now, spare);
  }
}

/// No step reads a corner, so a saved plate carries its count of steps in one. Both then change together or not at all.
void save(matrix& now, std::int64_t steps_done, const std::string& path) {
  now(0, 0) = static_cast<double>(steps_done);
  tern::save(path, now.span());
}

/// Returns the steps that the file's plate has behind it.
std::int64_t restart(matrix& now, std::int64_t steps, const std::string& path) {
  tern::load(path, now.span());
  const double done = now(0, 0);
  if (done >= 0 && done <= static_cast<double>(steps)) return static_cast<std::int64_t>(done);
  throw std::runtime_error(path + " is not from step " + std::to_string(steps) +
                           " or before; --steps counts from the first run's start");
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::int64_t most_steps = std::int64_t{1} << 40;
  std::int64_t n = 4096;
  std::int64_t steps = 20;
  std::int64_t every = 0;
  std::string save_path;
  std::string restart_path;
  std::string picture_path;
  harness::program program("Spreads heat over a square plate. With --serial, no file is read or written.");
  program.option("-n", n, "Points a side", 1, 1 << 20);
  program.option("--steps", steps, "Stop after this step, counting those before a restart", 0, most_steps);
  program.file_option("--save", save_path, "Write the plate to this .npy file at the end");
  program.option("--every", every, "Also save after each run of this many steps, unless it is 0", 0, most_steps);
  program.file_option("--restart", restart_path, "Go on from a plate that --save wrote, with the same -n");
  program.file_option("--picture", picture_path, "Draw the last plate in this PNG file");

  const auto parallel = [&](harness::stopwatch& watch) -> harness::result {
    matrix now = initial_plate(n);
    matrix spare = initial_plate(n);
    std::int64_t done = restart_path.empty() ? 0 : restart(now, steps, restart_path);
    do {
      const std::int64_t stretch = every == 0 ? steps - done : std::min(every, steps - done);
      watch.time([&] { advance(now, spare, stretch); });
      done += stretch;
      if (!save_path.empty()) save(now, done, save_path);
    } while (done < steps);
    if (!picture_path.empty()) plate::draw(now.span(), picture_path);
    return {{"digest", plate::digest(now.span())}};
  };
  const auto serial = [&](harness::stopwatch& watch) -> harness::result {
    plate::band whole(0, n, n);
    watch.time([&] {
      for (std::int64_t step = 0; step < steps; ++step) whole.step();
    });
    return {{"digest", whole.digest()}};
  };
  const auto expected = [&] { return harness::result{{"digest", plate::digest_after(n, steps)}}; };
  return program.main(argc, argv, {parallel, serial, expected});
}
