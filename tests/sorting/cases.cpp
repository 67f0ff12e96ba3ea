#include "cases.hpp"

#include <numeric>
#include <tern/detail/parts.hpp>

namespace test {

std::vector<int> keys_in(pattern shape, std::size_t size, std::mt19937_64& random) {
  std::vector<int> keys(size);
  int index = 0;
  for (int& key : keys) {
    const auto drawn = static_cast<int>(random());
    const std::array<int, patterns> choices{drawn, drawn & 3, index, -index, 7, index / 30'011 % 2};
    key = choices.at(static_cast<std::size_t>(shape));
    ++index;
  }
  return keys;
}

tern::distribution distribution_of(int layout, std::size_t size, std::vector<std::size_t>& counts) {
  using tern::distribution;
  const auto ranks = static_cast<std::size_t>(tern::rank_count());
  counts.assign(ranks, 0);
  switch (layout % layouts) {
    case 0:
      return distribution::block();
    case 1:
      return distribution::block_cyclic(61);
    case 2:
      return distribution::block_cyclic(size / ranks / 2 + 1);
    case 3:
      return distribution::local();
    case 4:
      counts.front() = size / 5;
      break;
    case 5:
      counts.assign(ranks, size / ranks - size / ranks / 16);
      counts.back() = 0;
      break;
    default:
      break;
  }
  counts.back() += size - std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  return distribution::counts(counts);
}

void for_each_sample(std::size_t element_size, const std::function<void(sample&)>& check) {
  std::mt19937_64 random(Catch::rngSeed() + element_size);
  const std::size_t tile = tern::detail::tile_bytes / element_size;
  std::vector<std::size_t> sizes{0, 1, 2, 3, 17, 64, 1000, tile, tile + 1};
  for (int layout = 0; layout < layouts; ++layout) sizes.push_back(2 * tile + random() % (6 * tile));

  int layout = static_cast<int>(random() % layouts);
  int shape = static_cast<int>(random() % patterns);
  for (const std::size_t size : sizes) {
    shape = (shape + 1) % patterns;
    layout = (layout + 1) % layouts;
    INFO(size << " elements of " << element_size << " bytes, pattern " << shape << ", layout " << layout);
    const std::uint64_t seed = random();
    check_run([&] {
      sample input{{}, layout, std::mt19937_64(seed)};
      input.keys = keys_in(static_cast<pattern>(shape), size, input.random);
      check(input);
    });
  }
}

}  // namespace test
