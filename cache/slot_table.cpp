#include "cache/slot_table.hpp"

#include <bit>
#include <utility>

namespace tern::cache {

slot_table::slot_table(const geometry& shape, std::byte* memory)
    : shape_(shape),
      memory_(memory),
      buckets_(std::bit_ceil(4 * shape.slot_count())),
      hash_shift_(64 - std::countr_zero(buckets_.size())) {
  slots_.reserve(shape.slot_count());
}

slot& slot_table::grow() {
  slot& s = slots_.emplace_back(memory_ + slots_.size() * shape_.block_size());
  by_use_.push_back(s);
  return s;
}

void slot_table::assign(slot& s, const rma::segment* segment, std::size_t block) {
  if (s.segment != nullptr) {
    slot** link = &buckets_[bucket_of(s.segment, s.block)];
    while (*link != &s) link = &(*link)->next_in_bucket;
    *link = s.next_in_bucket;
  }
  s.segment = segment;
  s.block = block;
  s.valid = 0;
  s.next_in_bucket = std::exchange(buckets_[bucket_of(segment, block)], &s);
}

}  // namespace tern::cache
