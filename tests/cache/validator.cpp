#include "validator.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <string>

namespace tern::cache {
namespace {

void expect(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(std::string("broken invariant: ") + invariant);
}

}  // namespace

void validator::check(const block_cache& cache) {
  check_table(cache);
  check_dirt(cache);
  check_fetches(cache);
}

void validator::check_table(const block_cache& cache) {
  const slot_table& table = cache.slots_;
  expect(table.slots_.size() <= cache.shape_.slot_count(), "the slots fit their memory");
  expect(table.by_use_.size() == table.slots_.size(), "each slot is in the order of use");
  std::size_t lent = 0;
  std::uint64_t epoch = 0;
  for (const slot& s : table.by_use_) {
    expect(table.find(s.segment, s.block) == &s, "a block finds its one slot");
    expect(s.block % cache.shape_.block_size() == 0 && s.block < s.segment->size(), "a block is in its segment");
    expect(epoch <= s.epoch && s.epoch <= cache.epoch_, "older epochs come first in order of use");
    epoch = s.epoch;
    if (!s.loans.empty()) ++lent;
  }
  expect(lent == cache.lent_slots_ && lent <= cache.shape_.max_lent_slots(), "lent slots are counted and bounded");
}

void validator::check_dirt(const block_cache& cache) {
  const geometry& shape = cache.shape_;
  const dirty_set& dirt = cache.dirty_;
  const byte_range block{0, shape.block_size()};
  std::set<const std::uint64_t*> masks;
  std::size_t weight = 0;
  for (const slot& s : dirt.slots_) {
    expect(s.dirty != 0 && s.dirty_bytes, "a listed slot is dirty");
    expect(masks.insert(s.dirty_bytes.words(block).data()).second, "a mask has one owner");
    for (sub_mask sub = 1; sub != 0; sub <<= 1) {
      expect(s.dirty_bytes.none(shape.bytes_of(sub)) == ((s.dirty & sub) == 0), "dirty sub-blocks sum up the mask");
    }
    weight += s.dirty_weight;
  }
  for (const byte_mask mask : dirt.free_masks_) {
    expect(masks.insert(mask.words(block).data()).second && mask.none(block), "a free mask is unowned and zero");
  }
  const auto& slots = cache.slots_.slots_;
  const auto dirty = std::count_if(slots.begin(), slots.end(), [](const slot& s) { return s.dirty || s.dirty_bytes; });
  expect(static_cast<std::size_t>(dirty) == dirt.slots_.size(), "each dirty slot is listed");
  expect(weight == dirt.weight_ && weight <= shape.max_dirty_bytes(), "dirty bytes are counted and bounded");
  expect(dirt.slots_.size() <= shape.max_dirty_slots(), "dirty slots are bounded");
  expect(cache.policy_ == policy::write_back || dirty == 0, "only write-back keeps dirty bytes");
}

void validator::check_fetches(const block_cache& cache) {
  const fetch_queue& queue = cache.fetches_;
  expect(queue.unsent_ == 0 && queue.open_.remote.size == 0, "no get is held back between calls");
  std::ptrdiff_t linked = 0;
  for (const slot& s : cache.slots_.slots_) {
    sub_mask pending = 0;
    for (const fetch* f = s.fetches; f != nullptr; f = f->next_in_slot, ++linked) {
      expect(f->target == &s && f->subs == hull(f->subs), "a fetch is one run of its slot");
      expect((pending & f->subs) == 0, "a sub-block has one fetch at a time");
      expect(f->staging != nullptr ? f->staging->user == f : (f->subs & s.dirty) == 0, "a fetch spares dirty bytes");
      expect(f->deliveries.empty() || f->is_linked(), "complete makes every delivery");
      pending |= f->subs;
    }
    expect(pending == s.pending, "pending sub-blocks are those of the fetches");
  }
  const auto live = std::count_if(queue.ring_.begin(), queue.ring_.end(), [](const fetch& f) { return f.target; });
  expect(live == linked, "each fetch is known to its slot");
}

}  // namespace tern::cache
