// The memory of a rank that has forked, stolen and joined for a while, and holds no data.

#include <tern/tern.hpp>

#include "figures.hpp"

namespace {

void fork_tree(int levels) {
  if (levels > 0) tern::parallel_invoke([=] { fork_tree(levels - 1); }, [=] { fork_tree(levels - 1); });
}

}  // namespace

int main() {
  tern::runtime runtime;
  runtime.run([] {
    for (int phase = 0; phase < 16; ++phase) fork_tree(22);
  });
  bench::print_peak_memory();
}
