// A serial loop of forks that are too small to be worth stealing: a second rank should cost it nothing.

#include <cstdint>
#include <tern/tern.hpp>

#include "harness.hpp"
#include "opaque.hpp"

namespace {

constexpr std::uint64_t forks = 1'000'000;

std::uint64_t forking_loop() {
  std::uint64_t total = 0;
  for (std::uint64_t i = 0; i < forks; ++i) {
    auto [a, b] = tern::parallel_invoke([=] { return bench::opaque(i); }, [=] { return bench::opaque(i + 1); });
    total += a + b;
  }
  return total;
}

std::uint64_t plain_loop() {
  std::uint64_t total = 0;
  for (std::uint64_t i = 0; i < forks; ++i) total += bench::opaque(i) + bench::opaque(i + 1);
  return total;
}

harness::result answer(std::uint64_t total) { return {{"sum", total}}; }

}  // namespace

int main(int argc, char** argv) {
  harness::program program("Runs a million tiny forks, one after another.");
  return program.main(argc, argv,
                      {.parallel = [](auto& watch) { return answer(watch.time(&forking_loop)); },
                       .serial = [](auto& watch) { return answer(watch.time(&plain_loop)); },
                       .expected = [] { return answer(forks * forks); }});
}
