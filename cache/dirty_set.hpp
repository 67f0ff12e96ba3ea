#pragma once

#include <cstddef>
#include <vector>

#include "cache/channel.hpp"
#include "cache/geometry.hpp"
#include "cache/slot.hpp"
#include "rma/os.hpp"

namespace tern::cache {

/// The bytes that this rank wrote and has not sent home. It touches nothing that `peek` reads.
///
/// - `slots_` holds exactly the dirty slots, the one written longest ago first, and `weight_` sums their weights.
/// - Between calls, slots_.size() <= max_dirty_slots and weight_ <= max_dirty_bytes.
/// - Only a dirty slot has a byte mask. The others are zero, and the last one freed is the next one used.
///
/// A write-back only starts puts. They read from the slot until the channel has drained them.
class dirty_set {
 public:
  dirty_set(const geometry& shape, channel& channel);

  /// May write older slots back. Returns the invalid sub-blocks that this write has left dirty in full.
  sub_mask mark(slot& s, byte_range bytes);
  /// Forgets that `bytes` were written.
  void drop(slot& s, byte_range bytes);
  /// Those of `subs` whose part of `bytes` is all dirty. `bytes` touches each of `subs`.
  [[nodiscard]] sub_mask covering(const slot& s, sub_mask subs, byte_range bytes) const;

  void write_back(slot& s);
  void write_back_all() { shrink_to(0, 0); }

 private:
  friend class validator;

  byte_mask take_mask();
  void make_clean(slot& s);
  void shrink_to(std::size_t slots, std::size_t weight);
  void send(slot& s, transfer& open);
  void put(const transfer& open);

  geometry shape_;
  channel& channel_;
  os::mapping masks_;
  std::vector<byte_mask> free_masks_;
  slot_list<by_write> slots_;
  std::size_t weight_ = 0;
};

}  // namespace tern::cache
