#include "src/sched/fork_index.hpp"

#include <algorithm>

namespace tern::sched {
namespace {

constexpr int index_shift = 2;
constexpr int slot_shift = 64 - join_id::rank_bits - join_id::slot_bits;
constexpr int rank_shift = 64 - join_id::rank_bits;

constexpr std::uint64_t bits_below(int shift, std::uint64_t word) { return word & ((std::uint64_t{1} << shift) - 1); }

std::uint64_t tag_of(const fork_record& record) { return __atomic_load_n(&record.tag, __ATOMIC_RELAXED); }
void set_tag(fork_record& record, std::uint64_t tag) { __atomic_store_n(&record.tag, tag, __ATOMIC_RELAXED); }

}  // namespace

void fork_index::refresh(fork_record* top, instant now) {
  std::size_t fresh = 0;
  fork_record* marked = top;
  for (; marked != nullptr && (tag_of(*marked) & fork_record::seen) == 0; marked = marked->older) ++fresh;
  const std::size_t kept = marked == nullptr ? 0 : (bits_below(slot_shift, tag_of(*marked)) >> index_shift) + 1;
  entries_.resize(kept + fresh);
  first_open_ = std::min(first_open_, kept);
  first_untaken_ = std::min(first_untaken_, kept);

  std::size_t index = entries_.size();
  for (fork_record* record = top; record != marked; record = record->older) {
    const std::uint64_t tag = tag_of(*record);
    entries_[--index] = {record, reinterpret_cast<const fork_site*>(bits_below(detail::processor::modes_shift, tag)),
                         now, static_cast<std::uint16_t>(tag >> detail::processor::modes_shift), status::open};
    set_tag(*record, index << index_shift | fork_record::seen);
  }
  for (; index < entries_.size(); ++index) {
    const bool opens_scope = entries_[index].site->run_in_place == nullptr;
    if (opens_scope || (index > 0 && entries_[index - 1].state == status::serial))
      entries_[index].state = status::serial;
  }
}

fork_index::entry* fork_index::oldest_open() {
  while (first_open_ < entries_.size() && entries_[first_open_].state != status::open) ++first_open_;
  return first_open_ < entries_.size() ? &entries_[first_open_] : nullptr;
}

fork_index::entry* fork_index::oldest_untaken() {
  for (; first_untaken_ < entries_.size(); ++first_untaken_) {
    entry& fork = entries_[first_untaken_];
    if (fork.state == status::open || fork.state == status::refused) return &fork;
  }
  return nullptr;
}

detail::processor::float_modes fork_index::modes_of(const entry& fork, std::uint32_t vector_modes) const {
  return detail::processor::modes_at(fork.float_stamp, {vector_modes, entries_.front().float_stamp});
}

void fork_index::take(entry& fork, join_id join) {
  fork.state = status::taken;
  set_tag(*fork.record, tag_of(*fork.record) | fork_record::taken | std::uint64_t{join.slot} << slot_shift |
                            static_cast<std::uint64_t>(join.rank) << rank_shift);
}

std::optional<join_id> fork_index::join_of(const fork_record& record) {
  const std::uint64_t tag = tag_of(record);
  if ((tag & fork_record::taken) == 0) return std::nullopt;
  return join_id{static_cast<int>(tag >> rank_shift),
                 static_cast<std::uint32_t>(bits_below(rank_shift, tag) >> slot_shift)};
}

void fork_index::pack(wire& out) const { out.put_block(std::as_bytes(std::span(entries_))); }

void fork_index::unpack(wire& in, instant now) {
  const auto block = in.get_block();
  entries_.resize(block.size() / sizeof(entry));
  std::ranges::copy(block, reinterpret_cast<std::byte*>(entries_.data()));
  for (entry& fork : entries_) fork.seen_at = now;  // clocks differ between hosts
}

}  // namespace tern::sched
