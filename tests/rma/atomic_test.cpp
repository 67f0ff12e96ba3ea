#include <algorithm>
#include <catch2/catch.hpp>
#include <numeric>

#include "job.hpp"
#include "rma/wire.hpp"

namespace tern::rma::test {

TEMPLATE_TEST_CASE("each atomic operation returns the old word and touches no other", "", std::uint32_t,
                   std::uint64_t) {
  job& j = *job::current;
  const int owner = (j.rank + GENERATE(0, 1)) % j.size;
  const arena memory(j, GENERATE(reach::window, reach::exposure), os::page_size);
  constexpr std::size_t offset = 3 * sizeof(TestType);
  bytes model = noise(owner, os::page_size);
  auto word = decode<TestType>(std::span(model).subspan(offset));
  const auto step = [&](atomic_op op, TestType operand, TestType expected, TestType after) {
    CHECK(j.net->atomic(op, memory.at(owner), offset, sizeof word, operand, expected) == word);
    word = after;
  };
  constexpr auto big = static_cast<TestType>(0xfedcba98'f6543210);
  step(atomic_op::load, big, 0, word);
  step(atomic_op::exchange, big, 0, big);
  step(atomic_op::add, big, 0, word + big);
  step(atomic_op::compare_exchange, 7, word + 1, word);
  step(atomic_op::compare_exchange, ~big, word, ~big);
  step(atomic_op::bit_or, big << 3, 0, word | big << 3);
  step(atomic_op::bit_and, big >> 1, 0, word & big >> 1);
  step(atomic_op::bit_xor, big, 0, word ^ big);
  std::ranges::copy(encode(word), &model[offset]);
  CHECK(same(memory.read(owner, 0, os::page_size), model));
  CHECK_THROWS_AS(j.net->atomic(atomic_op::load, memory.at(owner), 0, 2, 0, 0), std::invalid_argument);
}

TEMPLATE_TEST_CASE("contended increments hand out every number once", "", std::uint32_t, std::uint64_t) {
  job& j = *job::current;
  const arena memory(j, GENERATE(reach::window, reach::exposure), os::page_size);
  const auto apply = [&](atomic_op op, TestType operand, TestType expected) {
    return static_cast<TestType>(j.net->atomic(op, memory.at(0), 0, sizeof operand, operand, expected));
  };
  if (j.rank == 0) apply(atomic_op::exchange, 0, 0);
  j.barrier();

  constexpr std::size_t rounds = 50;
  std::vector<TestType> drawn;
  for (std::size_t round = 0; round < rounds; ++round) {
    drawn.push_back(apply(atomic_op::add, 1, 0));
    TestType guess = drawn.back() + 1;
    for (TestType seen = 0; (seen = apply(atomic_op::compare_exchange, guess + 1, guess)) != guess;) guess = seen;
    drawn.push_back(guess);
  }

  std::vector<TestType> all;
  for (const bytes& part : j.all_gather(std::as_bytes(std::span(drawn)))) {
    for (std::size_t i = 0; i < part.size(); i += sizeof(TestType)) {
      all.push_back(decode<TestType>(std::span(part).subspan(i)));
    }
  }
  std::ranges::sort(all);
  std::vector<TestType> expected(2 * rounds * j.size);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(all == expected);
}

}  // namespace tern::rma::test
