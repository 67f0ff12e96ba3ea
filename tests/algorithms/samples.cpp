#include "samples.hpp"

#include <cstdlib>

namespace test {

std::size_t sample::position() {
  switch (below(6)) {
    case 0:
      return 0;
    case 1:
      return size_;
    case 2:
      return size_ - std::min<std::size_t>(size_, 1);
    default:
      return below(size_ + 1);
  }
}

std::vector<std::uint32_t> sample::keys() {
  const std::size_t distinct = std::array<std::size_t, 4>{1, 3, 1000, 1 << 30}[below(4)];
  std::vector<std::uint32_t> drawn(size_);
  for (std::uint32_t& key : drawn) key = 1 + below(distinct);
  return drawn;
}

tern::distribution sample::spread(std::size_t elements) {
  // Each block of another node is a transfer, and the cases that check long arrays would wait for them all.
  constexpr std::size_t most_blocks = 3000;
  switch (below(7)) {
    case 0:
      return {};
    case 1:
      return tern::distribution::local();
    case 2:
      return tern::distribution::block();
    case 3:
      return tern::distribution::block_cyclic(1 + below(3) + elements / most_blocks);
    case 4:
      return tern::distribution::block_cyclic(1 + below(elements / 2 + 1));
    case 5:
      return tern::distribution::block_cyclic(std::size_t{1024} << below(5));
    default:
      counts_.assign(tern::rank_count(), 0);
      for (std::size_t left = elements; left > 0;) {
        const std::size_t given = 1 + below(left);
        counts_[below(counts_.size())] += given;
        left -= given;
      }
      return tern::distribution::counts(counts_);
  }
}

void check_samples(const std::function<void(sample&)>& property, std::size_t longest) {
  std::mt19937_64 random(Catch::rngSeed() + std::hash<std::string>()(Catch::getResultCapture().getCurrentTestName()));
  std::vector<std::size_t> sizes{0, 1, 2, 3, 5, 1000, random() % 300, random() % 50'000, 100'000 + random() % 50'000};
  // A stressed run sends hundreds of tasks away, so such a job takes fewer samples.
  const bool stressed = std::getenv("TERN_STRESS") != nullptr;
  for (const std::size_t edge : {32, 64, 4096, 8192, 16'384, 65'536}) {
    const std::size_t only = edge - 1 + random() % 3;
    for (const std::size_t size : {edge - 1, edge, edge + 1}) {
      if (!stressed || size == only) sizes.push_back(size);
    }
  }
  for (const std::size_t size : sizes) {
    if (size > longest) continue;
    sample drawn(size, random());
    INFO("on " << size << " elements");
    check_run([&] { property(drawn); });
  }
}

}  // namespace test
