#include <catch2/catch.hpp>

#include "random_program.hpp"

namespace tern::testing {
namespace {

using cache::policy;

/// Catch's `--rng-seed N` moves on to other programs.
random_program::coverage run_programs(std::size_t cache_size, policy policy, int programs, int steps) {
  random_program::coverage covered;
  for (int i = 0; i < programs; ++i) {
    const std::uint64_t seed = std::uint64_t{Catch::rngSeed()} * 1000 + i;
    CAPTURE(cache_size, policy, seed);
    REQUIRE_NOTHROW(random_program(cache_size, policy, seed, covered).run(steps));
  }
  return covered;
}

}  // namespace

TEST_CASE("random programs read what a plain memory holds") {
  const auto [cache_size, programs, steps] = GENERATE(table<std::size_t, int, int>(
      {{64 * kib, 60, 12'000}, {100 * kib + 1, 10, 12'000}, {mib, 10, 20'000}, {4 * mib, 3, 20'000}}));
  const policy policy = GENERATE(policy::write_back, policy::write_through);
  CAPTURE(cache_size, policy);
  const auto covered = run_programs(cache_size, policy, programs, steps);
  CHECK(covered.bytes_checked > 0);
  CHECK(covered.counts.hits > 100);
  CHECK(covered.counts.misses > 100);
  CHECK(covered.counts.evictions > 10);
  CHECK(covered.counts.bytes_ahead > 0);
  CHECK(covered.counts.bytes_kept > 0);
  CHECK(covered.loans > 100);
  CHECK(covered.refused_loans > 10);
  CHECK(covered.peeks > 10);
  CHECK((covered.masked_puts > 0) == (policy == policy::write_back));
}

TEST_CASE("random programs read what a plain memory holds with the cache off") {
  const auto covered = run_programs(64 * kib, policy::off, 8, 12'000);
  CHECK(covered.bytes_checked > 0);
  CHECK(covered.counts.misses > 100);
  CHECK(covered.counts.hits == 0);
  CHECK(covered.counts.bytes_ahead == 0);
  CHECK(covered.loans == 0);
  CHECK(covered.peeks == 0);
}

}  // namespace tern::testing
