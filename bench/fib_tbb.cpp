// The least program that times fib(35) on oneTBB. It shares no code with fib_tern.cpp, as their compile times are
// compared.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <chrono>
#include <cstdio>

static long fib(int n) {
  if (n < 2) return n;
  long a = 0, b = 0;
  tbb::parallel_invoke([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
  return a + b;
}

int main() {
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const auto start = std::chrono::steady_clock::now();
  const long value = fib(35);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("{\"seconds\":%g}\n", elapsed.count());
  return value == 9'227'465 ? 0 : 1;
}
