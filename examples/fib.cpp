// The doubly recursive Fibonacci function, with a fork at every call: next to nothing but forks and joins.

#include <cstdint>
#include <tern/tern.hpp>
#include <utility>

#include "harness.hpp"

namespace {

std::uint64_t fib(int n) {
  if (n < 2) return n;
  auto [a, b] = tern::parallel_invoke([=] { return fib(n - 1); }, [=] { return fib(n - 2); });
  return a + b;
}

std::uint64_t serial_fib(int n) { return n < 2 ? n : serial_fib(n - 1) + serial_fib(n - 2); }

std::uint64_t iterated_fib(int n) {
  std::uint64_t current = 0;
  for (std::uint64_t next = 1; n > 0; --n) current = std::exchange(next, current + next);
  return current;
}

harness::result answer(std::uint64_t value) { return {{"value", value}}; }

}  // namespace

int main(int argc, char** argv) {
  int n = 40;
  harness::program program("Computes a Fibonacci number with a fork at every call.");
  program.option("-n", n, "Which number", 0, 93);
  return program.main(argc, argv,
                      {.parallel = [&](auto& watch) { return answer(watch.time([&] { return fib(n); })); },
                       .serial = [&](auto& watch) { return answer(watch.time([&] { return serial_fib(n); })); },
                       .expected = [&] { return answer(iterated_fib(n)); }});
}
