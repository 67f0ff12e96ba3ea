#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cache/geometry.hpp"
#include "cache/slot.hpp"

namespace tern::cache {

/// Finds the slot of a block, and keeps the slots in the order of their use.
///
/// - A slot exists from its first use on, and never moves.
/// - Each slot is once in `by_use_`, and once in the bucket of its block. No two hold the same block.
class slot_table {
 public:
  slot_table(const geometry& shape, std::byte* memory);

  [[nodiscard]] slot* find(const rma::segment* segment, std::size_t block) const {
    slot* s = buckets_[bucket_of(segment, block)];
    while (s != nullptr && (s->block != block || s->segment != segment)) s = s->next_in_bucket;
    return s;
  }

  /// Calls `f` with each slot that holds part of `where`, and that part, in O(min(blocks of `where`, slots)).
  template <class F>
  void for_each_in(extent where, F f) {
    if (where.size / shape_.block_size() < slots_.size()) {
      shape_.for_each_piece(where, [&](const piece& part) {
        if (slot* s = find(part.segment, part.block)) f(*s, part.bytes);
      });
      return;
    }
    for (slot& s : slots_) {
      if (s.segment == where.segment && s.block >= shape_.block_of(where.offset) &&
          s.block < where.offset + where.size) {
        f(s, shape_.piece_in(where, s.block).bytes);
      }
    }
  }

  void touch(slot& s) { move_to_back(by_use_, s); }
  /// Null before the first `grow`.
  [[nodiscard]] slot* least_recent() { return by_use_.empty() ? nullptr : &by_use_.front(); }
  [[nodiscard]] bool can_grow() const { return slots_.size() < shape_.slot_count(); }
  /// A slot that was never used, for the caller to `assign`.
  slot& grow();
  /// Makes `s`, which is idle and clean, the empty slot of a block that has none.
  void assign(slot& s, const rma::segment* segment, std::size_t block);

 private:
  friend class validator;

  [[nodiscard]] std::size_t bucket_of(const rma::segment* segment, std::size_t block) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return ((block / os::page_size + (reinterpret_cast<std::uintptr_t>(segment) << 16)) * golden_ratio) >> hash_shift_;
  }

  geometry shape_;
  std::byte* memory_;
  std::vector<slot> slots_;
  std::vector<slot*> buckets_;
  int hash_shift_;
  slot_list<by_use> by_use_;
};

}  // namespace tern::cache
