// Prints the bits of some floating-point reductions and scans, a line for each distribution.

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <tern/algorithm/scan.hpp>
#include <tern/random.hpp>
#include <tern/tern.hpp>

namespace {

/// A step of a linear recurrence. Composing two is a multiply-add, which the compiler may fuse.
struct step {
  double scale;
  double shift;
};

constexpr auto compose = [](step first, step then) {
  return step{then.scale * first.scale, then.scale * first.shift + then.shift};
};
constexpr auto step_of = [](double x) { return step{1 - 1e-7 * x * x, x}; };

/// Of both signs and many magnitudes, so that each order of summing rounds differently.
double term(std::size_t index) {
  tern::random_stream random(1, index);
  const double fraction = random.uniform() - 0.5;
  return std::ldexp(fraction, -static_cast<int>(random.below(30)));
}

void print_bits(std::size_t size, const tern::distribution& spread) {
  tern::global_vector<double> x_array(size, spread), y_array(size);
  const auto xs = x_array.span(), ys = y_array.span();
  tern::for_each(xs, [](std::size_t index, double& x) { x = term(index); });
  const auto print_outputs = [ys] {
    std::uint64_t hash = 0;
    for (const double y : tern::checkout(ys, tern::read)) hash = hash * 1'000'003 + std::bit_cast<std::uint64_t>(y);
    std::printf("%" PRIx64 " ", hash);
  };
  tern::inclusive_scan(xs, ys);
  print_outputs();
  tern::transform_exclusive_scan(xs, ys, 0.1, std::plus(), [](double x) { return x * x; });
  print_outputs();
  std::printf("%a %a %a ", tern::reduce(xs), tern::transform_reduce(xs, ys, 0.0),
              tern::transform_reduce(xs, step{1, 0}, compose, step_of).shift);
}

}  // namespace

int main(int argc, char** argv) {
  tern::runtime runtime(argc, argv);
  runtime.run([] {
    using tern::distribution;
    for (const auto& spread : {distribution::local(), distribution::block(), distribution::block_cyclic(100),
                               distribution::block_cyclic(10'007)}) {
      for (const std::size_t size : {1001, 200'003}) print_bits(size, spread);
      std::printf("\n");
    }
  });
}
