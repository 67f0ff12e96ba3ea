#include "src/runtime/settings.hpp"

#include <catch2/catch.hpp>

namespace {

tern::settings parse(const std::string& variable) {
  const std::array<const char*, 3> environment{"HOME=/", variable.c_str(), nullptr};
  return tern::settings::parse(environment.data());
}

}  // namespace

TEST_CASE("a size reads alike however it is spelt") {
  const std::string text = GENERATE("64MiB", "64M", "64m", "64 MB", " 65536KiB ", "67108864", "64MiB\r");
  CHECK(parse("TERN_CACHE_SIZE=" + text).cache_size == 64U << 20);
}

TEST_CASE("choices ignore case, and an empty value is the default") {
  CHECK(parse("TERN_BACKEND=MPI").backend == tern::rma::backend::mpi);
  CHECK(parse("TERN_CACHE=Write-Through").cache_policy == tern::cache::policy::write_through);
  CHECK(parse("TERN_STACK_SIZE=").stack_size == tern::settings().stack_size);
  CHECK(parse("TERN_STRESS=0").stress_seed == 0U);
}

TEST_CASE("a bad value is named with its variable") {
  const std::string name = GENERATE("TERN_BACKEND", "TERN_RANKS_PER_NODE", "TERN_CACHE", "TERN_CACHE_SIZE",
                                    "TERN_HEAP_SIZE", "TERN_STACK_SIZE", "TERN_STRESS", "TERN_KEEP_ASLR");
  const std::string value =
      GENERATE("lots", "-1", "-64M", "12 parsecs", "99999999999999999999999", "17179869185G", "M");
  CHECK_THROWS_WITH(parse(name + "=" + value), Catch::Contains(name) && Catch::Contains(value));
}

TEST_CASE("a misspelt variable is reported beside the real ones") {
  const auto warnings = parse("TERN_CACHESIZE=1M").warnings;
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], Catch::Contains("TERN_CACHESIZE") && Catch::Contains("TERN_CACHE_SIZE"));
}
