// The time of get_nb and flush from an idle rank, through a window and through the heap.

#include <tern/tern.hpp>

#include "remote_pattern.hpp"

int main() {
  tern::runtime runtime;
  tern::window window(bench::get_sizes.back());
  bench::fill_with_pattern(window.local());
  tern::barrier();
  runtime.run([&] {
    bench::figures measured = bench::time_gets("window", [&](std::span<std::byte> to) {
      window.get_nb(bench::target_rank, 0, to);
      window.flush(bench::target_rank);
    });
    const auto array = bench::remote_pattern(bench::get_sizes.back());
    measured.merge(bench::time_gets("heap", [&](std::span<std::byte> to) {
      tern::get_nb(array.span().first(to.size()), to);
      tern::flush();
    }));
    bench::print(measured);
  });
}
