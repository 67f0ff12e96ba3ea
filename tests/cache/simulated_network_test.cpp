#include "tests/support/simulated_network.hpp"

#include <array>
#include <catch2/catch.hpp>
#include <set>
#include <stdexcept>
#include <thread>

namespace tern::testing {

TEST_CASE("the simulated network lands overlapping puts in any order, and in pieces") {
  using pair = std::array<std::byte, 2>;
  std::set<pair> outcomes;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    simulated_network network(2, seed);
    pair home{};
    const auto segment = network.at(0).attach(1, network.at(1).expose(home)->key());
    const pair first{std::byte{1}, std::byte{1}};
    const pair second{std::byte{2}, std::byte{2}};
    network.at(0).put_nb(first, *segment, 0);
    network.at(0).put_nb(second, *segment, 0);
    CHECK_THROWS_AS(network.at(0).put_nb(first, *segment, 1), std::logic_error);
    network.at(0).flush(1);
    CHECK(network.idle());
    outcomes.insert(home);
  }
  CHECK(outcomes.size() == 4);
}

TEST_CASE("simulated messages keep their order between two ranks") {
  constexpr std::size_t count = 50;
  simulated_network network(3, GENERATE(range(0, 4)));
  for (std::size_t size = 0; size < count; ++size) {
    for (const int rank : {0, 1, 2}) network.at(rank).send(2, rma::bytes(size));
  }
  CHECK_FALSE(network.at(2).receive());
  CHECK_FALSE(network.at(2).arm());
  std::array<std::size_t, 3> received{};
  while (!network.idle()) {
    network.at(2).progress();
    while (const auto message = network.at(2).receive()) CHECK(message->payload.size() == received[message->source]++);
  }
  CHECK(received == std::array{count, count, count});
  CHECK(network.at(2).arm());
}

TEST_CASE("simulated atomics return the old value and keep to their word") {
  simulated_network network(1, 0);
  std::array<std::uint32_t, 2> words{0xffffffff, 7};
  const auto window = network.at(0).create_window(std::as_writable_bytes(std::span(words)));
  const auto apply = [&](atomic_op op, std::uint64_t operand, std::uint64_t expected = 0) {
    return network.at(0).atomic(op, window->at(0), 0, 4, operand, expected);
  };
  CHECK(apply(atomic_op::add, 13) == 0xffffffff);
  CHECK(apply(atomic_op::bit_and, 6) == 12);
  CHECK(apply(atomic_op::bit_or, 5) == 4);
  CHECK(apply(atomic_op::bit_xor, 3) == 5);
  CHECK(apply(atomic_op::compare_exchange, 1, 0) == 6);
  CHECK(apply(atomic_op::compare_exchange, 1, 6) == 6);
  CHECK(apply(atomic_op::exchange, 9) == 1);
  CHECK(apply(atomic_op::load, 0) == 9);
  CHECK(words[1] == 7);
}

TEST_CASE("simulated ranks may each have a thread") {
  constexpr int ranks = 3;
  simulated_network network(ranks, 0, simulated_network::driver::thread_per_rank);
  std::array<std::uint64_t, ranks> sums{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      threads.emplace_back([&, rank] {
        const auto window = network.at(rank).create_window(std::as_writable_bytes(std::span(&sums[rank], 1)));
        for (int i = 0; i < 300; ++i) network.at(rank).atomic(atomic_op::add, window->at(i % ranks), 0, 8, 1, 0);
      });
    }
  }
  CHECK(sums == std::array<std::uint64_t, ranks>{300, 300, 300});
}

}  // namespace tern::testing
