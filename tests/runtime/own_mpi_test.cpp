// A program that starts MPI itself, and makes runtimes in turn.

#include <mpi.h>

#include "arrays.hpp"
#include "support.hpp"

namespace test {
namespace {

std::pair<int, int> rank_and_size(MPI_Comm communicator) {
  std::pair<int, int> place;
  MPI_Comm_rank(communicator, &place.first);
  MPI_Comm_size(communicator, &place.second);
  return place;
}

/// A thief reads and writes the memory of a rank that computes.
void exercise(tern::runtime& runtime) {
  const job current(runtime);
  check_run([] {
    tern::global_vector<int> array(30'000, tern::distribution::block());
    count_up(array.span(), 0);
    const beacon done = beacon::make();
    fork_apart([done] { await_thief(done); },
               [done, xs = array.span()] {
                 for (int& x : tern::checkout(xs, tern::read_write)) ++x;
                 done.raise();
               });
    expect(counts_up(array.span(), 1));
  });
}

}  // namespace

TEST_CASE("runtimes come and go on an MPI that the program started") {
  for (int turn = 0; turn < 2; ++turn) {
    CHECK_THROWS_WITH(tern::rank(), Catch::Contains("without a tern::runtime"));
    tern::runtime runtime;
    CHECK((std::pair(tern::rank(), tern::rank_count()) == rank_and_size(MPI_COMM_WORLD)));
    exercise(runtime);
  }
  int finalized = 0;
  MPI_Finalized(&finalized);
  CHECK(finalized == 0);
}

TEST_CASE("two runtimes work side by side on the program's communicators") {
  const int world_rank = rank_and_size(MPI_COMM_WORLD).first;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half);
  {
    tern::runtime runtime(half);
    CHECK((std::pair(tern::rank(), tern::rank_count()) == rank_and_size(half)));
    CHECK(runtime.run([world_rank] { return world_rank % 2; }) == world_rank % 2);
    exercise(runtime);
  }
  MPI_Comm_free(&half);
}

TEST_CASE("a receive of the program's matches none of Tern's messages") {
  int received = 0;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);
  tern::runtime runtime(MPI_COMM_WORLD);
  exercise(runtime);
  const int sent = 77;
  MPI_Send(&sent, 1, MPI_INT, next_rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  CHECK(received == sent);
}

TEST_CASE("an array that outlives its runtime is dropped quietly, and cannot be used") {
  tern::global_vector<int> survivor;
  {
    const tern::runtime runtime;
    survivor = tern::global_vector<int>(10, 1);
  }
  CHECK_THROWS_AS(survivor[0].get(), std::logic_error);
}

}  // namespace test

/// The MPI back end needs the highest level; every other job gets the lowest.
int main(int argc, char** argv) {
  const char* backend = std::getenv("TERN_BACKEND");
  const bool needs_threads = backend != nullptr && std::string_view(backend) == "mpi";
  int provided = 0;
  MPI_Init_thread(&argc, &argv, needs_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  const int status = test::run_cases(argc, argv);
  MPI_Finalize();
  return status;
}
