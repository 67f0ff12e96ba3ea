#include <tern/algorithm/partition.hpp>

namespace tern::detail {

std::vector<trade> plan_trades(even_cut tiles, std::span<const std::size_t> fronts, std::size_t middle) {
  std::vector<index_run> too_low;
  std::vector<index_run> too_high;
  for (std::size_t tile = 0; tile < tiles.count; ++tile) {
    const std::size_t turn = tiles.start(tile) + fronts[tile];
    const index_run misplaced = turn < middle ? index_run{turn, std::min(tiles.start(tile + 1), middle)}
                                              : index_run{std::max(tiles.start(tile), middle), turn};
    if (misplaced.size() != 0) (turn < middle ? too_low : too_high).push_back(misplaced);
  }

  std::vector<trade> trades;
  for (auto low = too_low.begin(), high = too_high.begin(); low != too_low.end();) {
    const std::size_t size = std::min(low->size(), high->size());
    trades.push_back({low->first, high->first, size});
    if ((low->first += size) == low->last) ++low;
    if ((high->first += size) == high->last) ++high;
  }
  return trades;
}

}  // namespace tern::detail
