#include <sys/mman.h>

#include <catch2/catch.hpp>
#include <cstring>

#include "job.hpp"

namespace tern::rma::test {
namespace {

constexpr std::size_t size = (std::size_t{2} << 30) + 3 * os::page_size;

/// Calls `f(word, value)` for one word in about every page, up to the last. The values depend on `seed`.
void for_each_stamp(std::span<std::byte> memory, std::uint64_t seed, auto f) {
  for (std::size_t end = memory.size(); end >= os::page_size; end -= os::page_size - 1) f(&memory[end - 8], seed + end);
}

void stamp(std::span<std::byte> memory, std::uint64_t seed) {
  for_each_stamp(memory, seed, [](std::byte* word, std::uint64_t value) { std::memcpy(word, &value, 8); });
}

bool is_stamped(std::span<std::byte> memory, std::uint64_t seed) {
  bool all = memory.size() == size;
  for_each_stamp(memory, seed, [&](std::byte* word, std::uint64_t value) { all &= std::memcmp(word, &value, 8) == 0; });
  return all;
}

}  // namespace

TEST_CASE("gets, puts and messages past 2 GiB", "[.huge]") {
  job& j = *job::current;
  bytes buffer(j.rank == 0 ? size : 0);
  {
    const os::mapping memory(j.rank == 1 ? size : 0);
    madvise(memory.data(), memory.size(), MADV_HUGEPAGE);
    const auto opened = j.net->create_window(memory.bytes());
    if (j.rank == 0) {
      stamp(buffer, 1);
      j.net->put_nb(buffer, opened->at(1), 0);
      j.net->flush(1);
      stamp(buffer, 2);
      j.net->wait(j.net->get_nb(opened->at(1), 0, buffer));
      CHECK(is_stamped(buffer, 1));
    }
    j.barrier();
    if (j.rank == 1) CHECK(is_stamped(memory.bytes(), 1));
  }

  if (j.rank == 0) j.net->send(1, std::move(buffer));
  if (j.rank == 1) {
    message arrived = j.next_message();
    CHECK(is_stamped(arrived.payload, 1));
  }
  j.barrier();
}

}  // namespace tern::rma::test
