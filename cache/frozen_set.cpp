#include "cache/frozen_set.hpp"

#include <algorithm>
#include <bit>

namespace tern::cache {

void frozen_set::freeze(std::uint64_t id, extent where) {
  if (where.size == 0) return;
  entries_.emplace(position_of(where.segment, where.offset), entry{where, id, ++clock_});
  longest_ = std::max(longest_, where.size);
}

void frozen_set::thaw(std::uint64_t id) {
  std::erase_if(entries_, [&](const auto& item) { return item.second.id == id; });
  longest_ = 0;
  for (const auto& item : entries_) longest_ = std::max(longest_, item.second.where.size);
}

sub_mask frozen_set::survivors(const slot& s) const {
  if (s.valid == 0 || entries_.empty()) return 0;
  sub_mask kept = 0;
  const auto first = entries_.lower_bound(position_of(s.segment, s.block - std::min(s.block, longest_)));
  const auto last = entries_.lower_bound(position_of(s.segment, s.block + shape_.block_size()));
  for (auto item = first; item != last; ++item) {
    const entry& frozen = item->second;
    if (frozen.where.offset + frozen.where.size <= s.block) continue;
    const sub_mask inside = shape_.filled_by(shape_.piece_in(frozen.where, s.block).bytes);
    for (sub_mask rest = inside & s.valid & ~kept; rest != 0; rest &= rest - 1) {
      if (s.fetched_at[std::countr_zero(rest)] >= frozen.since) kept |= rest & -rest;
    }
  }
  return kept;
}

}  // namespace tern::cache
