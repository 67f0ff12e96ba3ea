#include "cache/stream_detector.hpp"

#include <algorithm>
#include <bit>

#include "rma/os.hpp"

namespace tern::cache {

extent stream_detector::observe(extent access, bool missed) {
  const std::size_t sub = shape_.sub_size();
  const byte_range subs{access.offset & ~(sub - 1), os::round_up(access.offset + access.size, sub)};
  stream* best = nullptr;
  for (stream& s : streams_) {
    if (s.segment != access.segment || continues(s, subs) == heading::unknown) continue;
    if (best == nullptr || s.newest.size() > best->newest.size()) best = &s;
  }
  if (best != nullptr) return advance(*best, subs, continues(*best, subs));
  if (missed) remember(access.segment, subs);
  return {access.segment, 0, 0};
}

/// The direction in which `access` carries `s` on, or `unknown` if it does not.
stream_detector::heading stream_detector::continues(const stream& s, byte_range access) const {
  // The direction of small steps says little about that of large ones.
  if (access.size() > 4 * s.newest.size()) return heading::unknown;
  const std::size_t max_gap = std::max(2 * shape_.sub_size(), s.newest.size() / 2);
  if (access.begin >= s.newest.end + max_gap || access.end + max_gap <= s.newest.begin) return heading::unknown;
  switch (s.direction) {
    case heading::up:
      return access.end > s.newest.begin ? heading::up : heading::unknown;
    case heading::down:
      return access.begin < s.newest.end ? heading::down : heading::unknown;
    case heading::unknown:
      break;
  }
  if (access.end > s.newest.end) return heading::up;
  return access.begin < s.newest.begin ? heading::down : heading::unknown;
}

extent stream_detector::advance(stream& s, byte_range access, heading direction) {
  // Small batches cost a round trip whatever their size, so they grow faster.
  const std::size_t growth = s.batch < shape_.block_size() / 2 ? 4 : 2;
  s.batch =
      std::min(std::max({growth * s.batch, std::bit_ceil(access.size()), 4 * shape_.sub_size()}), shape_.max_batch());
  s.direction = direction;
  s.used_at = ++clock_;
  // Batches of a block or more end at a block's edge, so that the next fills whole slots.
  const std::size_t step = s.batch < shape_.block_size() ? shape_.sub_size() : shape_.block_size();
  // A batch begins where the last one ended, since a reader that has skipped ahead often comes back.
  if (direction == heading::up) {
    s.newest = {s.newest.end, os::round_up(std::max(s.newest.end, access.end) + s.batch, step)};
  } else {
    const std::size_t front = std::min(s.newest.begin, access.begin);
    s.newest = {(front - std::min(front, s.batch)) & ~(step - 1), s.newest.begin};
  }
  const std::size_t limit = s.segment->size();
  const std::size_t begin = std::min(s.newest.begin, limit);
  return {s.segment, begin, std::min(s.newest.end, limit) - begin};
}

void stream_detector::remember(const rma::segment* segment, byte_range access) {
  const stream fresh{segment, access, 0, heading::unknown, ++clock_};
  if (streams_.size() < streams_.capacity()) {
    streams_.push_back(fresh);
    return;
  }
  *std::min_element(streams_.begin(), streams_.end(),
                    [](const stream& a, const stream& b) { return a.used_at < b.used_at; }) = fresh;
}

}  // namespace tern::cache
