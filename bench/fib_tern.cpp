// The least program that times fib(35) on Tern. It shares no code with fib_tbb.cpp, as their compile times are
// compared.

#include <chrono>
#include <cstdio>
#include <tern/tern.hpp>

static long fib(int n) {
  if (n < 2) return n;
  auto [a, b] = tern::parallel_invoke([=] { return fib(n - 1); }, [=] { return fib(n - 2); });
  return a + b;
}

int main() {
  tern::runtime runtime;
  const auto start = std::chrono::steady_clock::now();
  const long value = runtime.run([] { return fib(35); });
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("{\"seconds\":%g}\n", elapsed.count());
  return value == 9'227'465 ? 0 : 1;
}
