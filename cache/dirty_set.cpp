#include "cache/dirty_set.hpp"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <climits>
#include <utility>

namespace tern::cache {
namespace {

/// A slot with more runs than this goes home in one masked put.
constexpr std::size_t max_plain_puts = 4;

/// Those of `subs` for whose bytes `test` holds.
template <class Test>
sub_mask select(const geometry& shape, sub_mask subs, Test test) {
  sub_mask chosen = 0;
  for (; subs != 0; subs &= subs - 1) {
    const sub_mask lowest = subs & -subs;
    if (test(shape.bytes_of(lowest))) chosen |= lowest;
  }
  return chosen;
}

}  // namespace

dirty_set::dirty_set(const geometry& shape, channel& channel)
    : shape_(shape), channel_(channel), masks_((shape.max_dirty_slots() + 1) * shape.block_size() / CHAR_BIT) {
  free_masks_.reserve(shape.max_dirty_slots() + 1);
}

sub_mask dirty_set::mark(slot& s, byte_range bytes) {
  if (s.dirty == 0) {
    s.dirty_bytes = take_mask();
    slots_.push_back(s);
  }
  move_to_back(slots_, s);
  const sub_mask touched = shape_.touched_by(bytes);
  s.dirty |= touched;
  s.dirty_bytes.set(bytes);
  const sub_mask filled = shape_.filled_by(bytes);
  const sub_mask whole = (filled | covering(s, touched & ~filled & ~s.valid, {0, shape_.block_size()})) & ~s.valid;

  const std::size_t gain = std::min(bytes.size(), shape_.block_size() - s.dirty_weight);
  s.dirty_weight += gain;
  weight_ += gain;
  if (slots_.size() > shape_.max_dirty_slots() || weight_ > shape_.max_dirty_bytes()) {
    // Half at a time, so that neighbours share a put, and a writer that comes back to them pays for one flush.
    shrink_to(shape_.max_dirty_slots() / 2, shape_.max_dirty_bytes() / 2);
    channel_.progress();
  }
  return whole;
}

void dirty_set::drop(slot& s, byte_range bytes) {
  const sub_mask affected = s.dirty & shape_.touched_by(bytes);
  if (affected == 0) return;
  s.dirty_bytes.clear(bytes);
  s.dirty &= ~select(shape_, affected, [&](byte_range sub) { return s.dirty_bytes.none(sub); });
  if (s.dirty == 0) make_clean(s);
}

sub_mask dirty_set::covering(const slot& s, sub_mask subs, byte_range bytes) const {
  return select(shape_, subs & s.dirty, [&](byte_range sub) { return s.dirty_bytes.all(sub.within(bytes)); });
}

void dirty_set::write_back(slot& s) {
  if (s.dirty == 0) return;
  transfer open;
  send(s, open);
  put(open);
}

byte_mask dirty_set::take_mask() {
  if (free_masks_.empty()) {
    // Every mask used so far belongs to a dirty slot.
    std::byte* unused = masks_.data() + slots_.size() * shape_.block_size() / CHAR_BIT;
    return byte_mask(reinterpret_cast<std::uint64_t*>(unused));
  }
  const byte_mask mask = free_masks_.back();
  free_masks_.pop_back();
  return mask;
}

void dirty_set::make_clean(slot& s) {
  for_each_sub_run(std::exchange(s.dirty, 0), [&](sub_mask run) { s.dirty_bytes.clear(shape_.bytes_of(run)); });
  free_masks_.push_back(std::exchange(s.dirty_bytes, {}));
  weight_ -= std::exchange(s.dirty_weight, 0);
  slots_.erase(slots_.iterator_to(s));
}

void dirty_set::shrink_to(std::size_t slots, std::size_t weight) {
  transfer open;
  while (slots_.size() > slots || weight_ > weight) send(slots_.front(), open);
  put(open);
}

/// Cleans `s`. Its last run is left in `open`, where the next slot's first may join it.
void dirty_set::send(slot& s, transfer& open) {
  const byte_range subs = shape_.bytes_of(s.dirty);
  boost::container::static_vector<byte_range, max_plain_puts + 1> runs;
  s.dirty_bytes.for_each_run(subs, [&](byte_range run) {
    if (runs.size() <= max_plain_puts) runs.push_back(run);
  });
  if (runs.size() > max_plain_puts) {
    channel_.put_masked(s.data + subs.begin, s.dirty_bytes.words(subs), s.remote(s.clip(subs)));
  } else {
    for (const byte_range run : runs) {
      const transfer next{s.remote(run), s.data + run.begin};
      if (open.join(next)) continue;
      put(open);
      open = next;
    }
  }
  make_clean(s);
}

void dirty_set::put(const transfer& open) {
  if (open.remote.size != 0) channel_.put(open.local, open.remote);
}

}  // namespace tern::cache
