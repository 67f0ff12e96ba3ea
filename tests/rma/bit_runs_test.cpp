#include "rma/bit_runs.hpp"

#include <catch2/catch.hpp>
#include <utility>
#include <vector>

namespace tern::rma::test {

TEST_CASE("runs are maximal, cross words and stop at the last bit") {
  using runs = std::vector<std::pair<std::size_t, std::size_t>>;
  const auto runs_of = [](const std::vector<std::uint64_t>& mask, std::size_t bits) {
    runs found;
    for_each_run(mask, bits, [&](std::size_t first, std::size_t count) { found.emplace_back(first, count); });
    return found;
  };
  constexpr std::uint64_t all = ~std::uint64_t{0};
  CHECK(runs_of({}, 0).empty());
  CHECK(runs_of({0, 0b1000}, 67).empty());
  CHECK(runs_of({0b1101}, 64) == runs{{0, 1}, {2, 2}});
  CHECK(runs_of({all << 63, all, 1}, 192) == runs{{63, 66}});
  CHECK(runs_of({all, all}, 128) == runs{{0, 128}});
  CHECK(runs_of({0, 0, all}, 130) == runs{{128, 2}});
}

}  // namespace tern::rma::test
