// Sums an array by one `get()` an element, against the same loop over a raw pointer.

#include <cstdint>
#include <tern/tern.hpp>
#include <vector>

#include "harness.hpp"
#include "opaque.hpp"

namespace {

/// Small enough to stay in Tern's cache.
constexpr std::ptrdiff_t elements = 256 << 10;
constexpr int passes = 400;

template <class Pointer>
[[gnu::noinline]] std::uint64_t sum(Pointer first) {
  std::uint64_t total = 0;
  for (const Pointer last = first + elements; first != last; ++first)
    total = bench::opaque<std::uint64_t>(total + *first);
  return total;
}

harness::result answer(std::uint64_t total) { return {{"sum", total}}; }

/// One pass goes first, untimed, to warm every cache.
template <class Pointer>
harness::result time_passes(harness::stopwatch& watch, Pointer first) {
  std::uint64_t total = sum(first);
  watch.time([&] {
    for (int pass = 0; pass < passes; ++pass) total += sum(first);
  });
  return answer(total);
}

}  // namespace

int main(int argc, char** argv) {
  harness::program program("Reads an array of the last rank from the first, one element at a time.");
  const auto parallel = [](harness::stopwatch& watch) {
    const auto ones = tern::on_rank(tern::rank_count() - 1, [] {
      return tern::global_vector<std::uint64_t>(elements, 1, tern::distribution::local());
    });
    return time_passes(watch, ones.data());
  };
  const auto serial = [](harness::stopwatch& watch) {
    const std::vector<std::uint64_t> ones(elements, 1);
    return time_passes(watch, ones.data());
  };
  return program.main(argc, argv, {parallel, serial, [] { return answer(elements * (passes + 1)); }});
}
