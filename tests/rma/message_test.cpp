#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "job.hpp"

namespace tern::rma::test {
namespace {

/// Message `index` from `source` to `target`: anything from empty to 1 MiB, so that protocols mix.
bytes payload(int source, int target, int index) {
  std::seed_seq seed{static_cast<int>(Catch::rngSeed()), source, target, index};
  std::mt19937_64 random(seed);
  const std::size_t limit = std::size_t{1} << random() % 21;
  const std::size_t size = random() % limit;
  return noise(random(), size);
}

}  // namespace

TEST_CASE("messages of mixed sizes arrive in the order sent") {
  job& j = *job::current;
  constexpr int count = 150;
  for (int index = 0; index < count; ++index) {
    for (int target = 0; target < j.size; ++target) j.net->send(target, payload(j.rank, target, index));
  }
  std::vector<int> received(j.size);
  for (int i = 0; i < count * j.size; ++i) {
    const message arrived = j.next_message();
    CHECK(same(arrived.payload, payload(arrived.source, j.rank, received[arrived.source]++)));
  }
  j.barrier();
  CHECK(received == std::vector(j.size, count));
  CHECK_FALSE(j.net->receive());
  j.barrier();
}

TEST_CASE("a message to oneself is an event until progress takes it in") {
  job& j = *job::current;
  j.net->send(j.rank, noise(1, 10));
  CHECK_FALSE(j.net->arm());
  CHECK(j.net->progress());
  CHECK(same(j.net->receive().value().payload, noise(1, 10)));
  j.barrier();
}

TEST_CASE("closing drops the messages that nobody received") {
  job& j = *job::current;
  {
    const job closing;
    for (int index = 0; index < 40; ++index) {
      for (int target = 0; target < j.size; ++target) closing.net->send(target, payload(j.rank, target, index));
    }
  }
  job reopened;
  reopened.net->send(j.next, noise(j.next, 3));
  CHECK(same(reopened.next_message().payload, noise(j.rank, 3)));
}

TEST_CASE("threads take turns at one transport") {
  job& j = *job::current;
  const arena memory(j, reach::window, os::page_size);
  for (int turn = 0; turn < 10; ++turn) {
    const bytes data = noise(turn, os::page_size);
    bytes seen(data.size());
    ticket get = 0;
    message arrived;
    std::jthread([&] { j.net->put_nb(data, memory.at(j.next), 0); }).join();
    j.net->flush(j.next);
    std::jthread([&] { get = j.net->get_nb(memory.at(j.next), 0, seen); }).join();
    j.net->send(j.next, data);
    std::jthread([&] {
      j.net->wait(get);
      arrived = j.next_message();
    }).join();
    CHECK(same(seen, data));
    CHECK(same(arrived.payload, data));
  }
}

}  // namespace tern::rma::test
