// Counts the ways to put n queens on an n by n board so that none attacks another: a backtracking search, with a
// parallel reduction over the safe squares of every row.

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <tern/tern.hpp>

#include "harness.hpp"

namespace {

/// What the queens so far mean for the next row, one bit a square. A plain value, so closures that capture it travel.
struct board {
  std::uint32_t free_columns;
  std::uint32_t left_diagonals = 0;
  std::uint32_t right_diagonals = 0;

  static board empty(int n) { return {(1U << n) - 1}; }

  [[nodiscard]] bool solved() const { return free_columns == 0; }
  [[nodiscard]] std::uint32_t safe_squares() const { return free_columns & ~(left_diagonals | right_diagonals); }
  [[nodiscard]] int moves() const { return std::popcount(safe_squares()); }

  /// Puts a queen on the safe square with this index.
  [[nodiscard]] board after(int move) const {
    std::uint32_t squares = safe_squares();
    for (; move > 0; --move) squares &= squares - 1;
    const std::uint32_t queen = squares & -squares;
    return {free_columns ^ queen, (left_diagonals | queen) << 1, (right_diagonals | queen) >> 1};
  }
};

std::uint64_t solutions(board position) {
  if (position.solved()) return 1;
  return tern::parallel_reduce(
      0, position.moves(), std::uint64_t{0}, [=](int move) { return solutions(position.after(move)); }, std::plus());
}

std::uint64_t serial_solutions(board position) {
  if (position.solved()) return 1;
  std::uint64_t total = 0;
  for (int move = 0, moves = position.moves(); move < moves; ++move) total += serial_solutions(position.after(move));
  return total;
}

/// The published counts, from n = 0.
constexpr auto known_solutions = std::to_array<std::uint64_t>({1,
                                                               1,
                                                               0,
                                                               0,
                                                               2,
                                                               10,
                                                               4,
                                                               40,
                                                               92,
                                                               352,
                                                               724,
                                                               2'680,
                                                               14'200,
                                                               73'712,
                                                               365'596,
                                                               2'279'184,
                                                               14'772'512,
                                                               95'815'104,
                                                               666'090'624,
                                                               4'968'057'848,
                                                               39'029'188'884});

harness::result answer(std::uint64_t count) { return {{"solutions", count}}; }

}  // namespace

int main(int argc, char** argv) {
  int n = 14;
  harness::program program("Counts the solutions of the n-queens puzzle with a fork at every move.");
  program.option("-n", n, "Side of the board", 0, known_solutions.size() - 1);
  return program.main(
      argc, argv,
      {.parallel = [&](auto& watch) { return answer(watch.time([&] { return solutions(board::empty(n)); })); },
       .serial = [&](auto& watch) { return answer(watch.time([&] { return serial_solutions(board::empty(n)); })); },
       .expected = [&] { return answer(known_solutions.at(n)); }});
}
