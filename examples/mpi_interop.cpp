// Tern inside an MPI program that owns MPI. The program has dealt out numbers unevenly, and wants the length of each
// one's Collatz sequence. It lends some of its ranks to Tern for that, and gets every answer back where the number was.

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <tern/tern.hpp>
#include <vector>

#include "harness.hpp"

namespace {

/// Handles differ between ranks, so tasks read their rank's by name and do not capture it.
MPI_Comm team = MPI_COMM_NULL;

std::uint64_t collatz_steps(std::uint64_t number) {
  std::uint64_t steps = 0;
  for (; number != 1; ++steps) number = number % 2 == 0 ? number / 2 : 3 * number + 1;
  return steps;
}

/// This rank's share of 1 to n. Each rank of the team has more than the one before it.
std::vector<std::uint64_t> own_numbers(std::uint64_t n) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(team, &rank);
  MPI_Comm_size(team, &size);
  const auto before = [=](std::uint64_t ranks) { return n * ranks / size * ranks / size; };
  std::vector<std::uint64_t> numbers(before(rank + 1) - before(rank));
  std::iota(numbers.begin(), numbers.end(), before(rank) + 1);
  return numbers;
}

/// Collective over the team. Replaces each number by its steps, and returns the most that any of the team's took.
std::uint64_t count_steps(std::vector<std::uint64_t>& numbers, harness::stopwatch& watch) {
  tern::runtime runtime(team);
  const auto shared = tern::from_local(numbers);
  const tern::global_span<std::uint64_t> all = shared.span();

  // Each rank starts on its own numbers, and those that have few help the others.
  runtime.run(
      [&] { watch.time([&] { tern::for_each(all, [](std::uint64_t& each) { each = collatz_steps(each); }); }); });

  // The array outlives a run. In this one, every rank at once calls code that was written for MPI.
  const std::uint64_t longest = runtime.run([all] {
    return tern::on_every_rank([all] {
             const auto own = tern::local(all);
             std::uint64_t most = own.empty() ? 0 : std::ranges::max(own);
             MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UINT64_T, MPI_MAX, team);
             return most;
           })
        .front();
  });

  std::ranges::copy(tern::local(all), numbers.begin());
  return longest;
}

/// Collective over all ranks. Of three or more, the last stays out of Tern, as one that serves a coupled code might.
harness::result with_mpi_and_tern(std::uint64_t n, harness::stopwatch& watch) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const bool stays_out = size > 2 && rank == size - 1;
  MPI_Comm_split(MPI_COMM_WORLD, stays_out ? MPI_UNDEFINED : 0, rank, &team);

  std::vector<std::uint64_t> numbers;
  std::uint64_t longest = 0;
  if (!stays_out) {
    numbers = own_numbers(n);
    longest = count_steps(numbers, watch);
    MPI_Comm_free(&team);
  }

  // Tern has stopped, and MPI goes on.
  std::uint64_t total = std::reduce(numbers.begin(), numbers.end());
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return {{"steps", total}, {"longest", longest}};
}

harness::result alone(std::uint64_t n) {
  std::uint64_t total = 0;
  std::uint64_t longest = 0;
  for (std::uint64_t number = 1; number <= n; ++number) {
    const std::uint64_t steps = collatz_steps(number);
    total += steps;
    longest = std::max(longest, steps);
  }
  return {{"steps", total}, {"longest", longest}};
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);

  std::int64_t n = 2'000'000;
  harness::program program("Counts the steps of Collatz sequences, with Tern on part of an MPI job.");
  // No sequence that starts this low leaves 64 bits.
  program.option("-n", n, "The last number to start from", 0, 1'000'000'000);
  const int status =
      program.main(argc, argv,
                   {.parallel = [&](harness::stopwatch& watch) { return with_mpi_and_tern(n, watch); },
                    .serial = [&](harness::stopwatch& watch) { return watch.time([&] { return alone(n); }); },
                    .expected = [&] { return alone(n); },
                    .starts_tern = true});

  tern::finalize_mpi();
  return status;
}
