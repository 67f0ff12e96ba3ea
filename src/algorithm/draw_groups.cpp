#include <tern/algorithm/shuffle.hpp>

namespace tern::detail {

void draw_groups(random_stream random, std::span<std::uint8_t> groups, std::span<std::size_t> counts) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  const std::uint64_t mask = (counts.size() - 1) * 0x0101'0101'0101'0101;
  for (std::size_t done = 0; done < groups.size(); done += word) {
    const std::uint64_t drawn = random() & mask;
    if (groups.size() - done >= word) {
      std::memcpy(&groups[done], &drawn, word);
    } else {
      std::memcpy(&groups[done], &drawn, groups.size() - done);
    }
  }
  std::ranges::fill(counts, 0);
  for (const std::uint8_t group : groups) ++counts[group];
}

}  // namespace tern::detail
