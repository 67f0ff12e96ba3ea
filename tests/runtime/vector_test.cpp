// A global_vector that changes its size, against std::vector.

#include <random>

#include "support.hpp"

namespace test {
namespace {

using tern::distribution;

bool holds(const tern::global_vector<int>& global, const std::vector<int>& plain) {
  return global.capacity() >= global.size() && std::ranges::equal(tern::checkout(global.span(), tern::read), plain);
}

TEST_CASE("a vector grows and shrinks as std::vector does") {
  check_run([] {
    std::minstd_rand random(7);
    for (const distribution& spread : {distribution(), distribution::local(), distribution::block_cyclic(1000)}) {
      tern::global_vector<int> global(0, spread);
      std::vector<int> plain;
      for (int step = 1; step <= 24; ++step) {
        const std::size_t size = random() % (step % 3 == 0 ? 50'000 : 50);
        const auto change = [&, how = step % 7](auto& vector) {
          if (how == 0) vector.reserve(size);
          if (how == 1) vector.resize(size);
          if (how == 2 || how == 3) vector.resize(size, step);
          if (how == 4) vector.shrink_to_fit();
          for (int i = 0; how == 5 && i < 300; ++i) vector.push_back(i);
          if (how == 6) vector.pop_back();
        };
        change(global);
        change(plain);
        expect(holds(global, plain));
      }
      global.clear();
      expect(global.empty() && global.capacity() > 0);
      expect_throw<std::out_of_range>("out of range", [&] { global.pop_back(); });
    }
  });
}

TEST_CASE("a vector keeps its distribution and its room as it grows, is cloned, and comes back from a task") {
  check_run([] {
    auto vector = tern::on_rank(last_rank(), [] {
      tern::global_vector<int> made(10, 3, distribution::block_cyclic(4));
      made.reserve(50);
      return made;
    });
    expect(vector.capacity() == 50);
    const auto data = vector.data();
    vector.resize(50, 3);
    expect(vector.data() == data);
    vector.push_back(3);
    auto copy = vector.clone();
    vector[50] = 0;
    expect(holds(copy, std::vector(51, 3)));
    for (int i = 0; i < 51; ++i) expect((copy.data() + i).owner() == i / 4 % tern::rank_count());

    expect_throw<std::bad_alloc>("TERN_HEAP_SIZE", [&] { copy.resize(std::size_t{1} << 40); });
    expect(holds(copy, std::vector(51, 3)));
  });
}

}  // namespace
}  // namespace test
