#include "cache/extent_set.hpp"

#include <algorithm>

namespace tern::cache {
namespace {

std::uintptr_t segment_key(extent where) { return reinterpret_cast<std::uintptr_t>(where.segment); }

}  // namespace

/// The first run of `segment` that ends at or after `offset`, or the place for one.
std::vector<extent_set::run>::const_iterator extent_set::first_reaching(std::uintptr_t segment,
                                                                        std::size_t offset) const {
  return std::partition_point(runs_.begin(), runs_.end(), [&](const run& r) {
    return r.segment == segment ? r.end < offset : r.segment < segment;
  });
}

bool extent_set::search(extent where) const {
  const auto next = first_reaching(segment_key(where), where.offset + 1);
  return next != runs_.end() && next->segment == segment_key(where) && next->begin < where.offset + where.size;
}

void extent_set::insert(extent where) {
  run merged{segment_key(where), where.offset, where.offset + where.size, where.segment->rank(), 1};
  const auto first = first_reaching(merged.segment, merged.begin);
  auto last = first;
  for (; last != runs_.end() && last->segment == merged.segment && last->begin <= merged.end; ++last) {
    merged.begin = std::min(merged.begin, last->begin);
    merged.end = std::max(merged.end, last->end);
    merged.extents += last->extents;
  }
  runs_.insert(runs_.erase(first, last), merged);
  ++inserted_;
}

void extent_set::erase_rank(int rank) {
  std::erase_if(runs_, [&](const run& r) {
    if (r.rank == rank) inserted_ -= r.extents;
    return r.rank == rank;
  });
}

void extent_set::clear() {
  runs_.clear();
  inserted_ = 0;
}

}  // namespace tern::cache
