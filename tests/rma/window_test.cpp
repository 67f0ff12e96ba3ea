#include <algorithm>
#include <catch2/catch.hpp>
#include <stdexcept>

#include "job.hpp"

namespace tern::rma::test {

TEST_CASE("a transport describes itself") {
  const job& j = *job::current;
  CHECK(j.net->name() == (job::kind == backend::mpi ? "mpi" : "ucx"));
  CHECK(j.net->rank() == j.rank);
  CHECK(j.net->rank_count() == j.size);
  CHECK((j.net->event_descriptor() >= 0) == (job::kind == backend::ucx));
}

TEST_CASE("segments may differ in size or be empty, and keep their contents") {
  job& j = *job::current;
  const auto size_at = [](int rank) { return rank * os::page_size; };
  const arena memory(j, GENERATE(reach::window, reach::exposure), size_at(j.rank));
  CHECK(same(memory.local(), noise(j.rank, size_at(j.rank))));
  for (int owner = 0; owner < j.size; ++owner) {
    CHECK(memory.at(owner).rank() == owner);
    CHECK(memory.at(owner).size() == size_at(owner));
    CHECK(same(memory.read(owner, 0, size_at(owner)), noise(owner, size_at(owner))));
  }
}

TEST_CASE("a window inside the memory of an earlier one reads the right bytes") {
  job& j = *job::current;
  constexpr std::size_t size = 16 * os::page_size;
  const os::mapping memory(size);
  std::ranges::copy(noise(j.rank, size), memory.data());
  for (const std::size_t start : {std::size_t{0}, 3 * os::page_size}) {
    const auto opened = j.net->create_window(memory.bytes().subspan(start));
    bytes seen(size - start);
    j.net->wait(j.net->get_nb(opened->at(j.next), 0, seen));
    CHECK(same(seen, std::span<const std::byte>(noise(j.next, size)).subspan(start)));
  }
}

TEST_CASE("neighbouring regions are exposed, withdrawn and exposed again with other bounds") {
  job& j = *job::current;
  constexpr std::size_t size = 60 * os::page_size;
  const os::mapping memory(size);
  for (const std::size_t regions : {1, 5, 3, 12, 2}) {
    CAPTURE(regions);
    const std::size_t region_size = size / regions;
    std::ranges::copy(noise(regions + j.rank, size), memory.data());
    std::vector<std::unique_ptr<registration>> exposed;
    std::vector<std::unique_ptr<segment>> attached;
    for (std::size_t i = 0; i < regions; ++i) {
      exposed.push_back(j.net->expose(memory.bytes().subspan(i * region_size, region_size)));
      attached.push_back(j.net->attach(j.next, j.all_gather(exposed.back()->key())[j.next]));
    }
    bytes seen(size);
    const bytes written = noise(1000 + regions + j.next, size);
    for (std::size_t i = 0; i < regions; ++i) {
      j.net->wait(j.net->get_nb(*attached[i], 0, {&seen[i * region_size], region_size}));
      j.net->put_nb({&written[i * region_size], region_size}, *attached[i], 0);
    }
    j.net->flush_all();
    j.barrier();
    CHECK(same(seen, noise(regions + j.next, size)));
    CHECK(same(memory.bytes(), noise(1000 + regions + j.rank, size)));
  }
}

TEST_CASE("a key that is cut short is refused") {
  const job& j = *job::current;
  CHECK_THROWS_AS(j.net->attach(j.next, bytes(3)), std::invalid_argument);
}

TEST_CASE("a transport opens on part of the job, beside another") {
  const job& world = *job::current;
  MPI_Comm half = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, -world.rank, &half), "MPI_Comm_split");
  job part(half);
  MPI_Comm_free(&half);
  const arena memory(part, reach::window, os::page_size);
  CHECK(part.net->rank() == part.rank);
  CHECK(same(memory.read(part.next, 0, os::page_size), noise(part.next, os::page_size)));
}

TEST_CASE("all_gather takes parts of any size") {
  const job& j = *job::current;
  const auto parts = j.ranks.all_gather(noise(j.rank, 3 * j.rank));
  CHECK(std::ssize(parts) == j.size);
  for (int rank = 0; rank < j.size; ++rank) CHECK(same(parts[rank], noise(rank, 3 * rank)));
}

TEST_CASE("a step that fails on one rank throws on all") {
  const job& j = *job::current;
  const auto step = [&] { check_mpi(j.rank == j.size - 1 ? MPI_ERR_ARG : MPI_SUCCESS, "the step"); };
  CHECK_THROWS_WITH(j.ranks.all_or_none(step),
                    Catch::StartsWith("rank " + std::to_string(j.size - 1) + ": the step: "));
}

}  // namespace tern::rma::test
