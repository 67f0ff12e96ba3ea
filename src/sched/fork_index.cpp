#include "src/sched/fork_index.hpp"

#include <algorithm>

namespace tern::sched {
namespace {

constexpr std::uint64_t seen_bit = 2;
constexpr std::uint64_t taken_bit = 4;
constexpr int index_shift = 3;
constexpr int slot_shift = 64 - join_id::rank_bits - join_id::slot_bits;
constexpr int rank_shift = 64 - join_id::rank_bits;

constexpr std::uint64_t bits_below(int shift, std::uint64_t word) { return word & ((std::uint64_t{1} << shift) - 1); }

std::uint64_t tag_of(const fork_record& record) { return __atomic_load_n(&record.tag, __ATOMIC_RELAXED); }
void set_tag(fork_record& record, std::uint64_t tag) { __atomic_store_n(&record.tag, tag, __ATOMIC_RELAXED); }

std::size_t index_of(const fork_record& record) { return bits_below(slot_shift, tag_of(record)) >> index_shift; }

}  // namespace

void fork_index::refresh(fork_record* top, const sighting& seen) {
  std::size_t fresh = 0;
  fork_record* marked = top;
  for (; marked != nullptr && (tag_of(*marked) & seen_bit) == 0; marked = marked->older) ++fresh;
  const std::size_t kept = marked == nullptr ? 0 : index_of(*marked) + 1;
  size_ = kept + fresh;
  if (entries_.size() < size_) entries_.resize(size_);
  first_open_ = std::min(first_open_, kept);
  first_untaken_ = std::min(first_untaken_, kept);

  std::size_t index = size_;
  for (fork_record* record = top; record != marked; record = record->older) {
    const std::uint64_t tag = tag_of(*record);
    const auto* site = reinterpret_cast<const fork_site*>(bits_below(detail::processor::modes_shift, tag));
    const auto stamp = static_cast<std::uint16_t>(tag >> detail::processor::modes_shift);
    entries_[--index] = {record, site, seen.now, stamp, status::open, false, seen.region, seen.span};
  }
  for (; index < size_; ++index) {
    entry& fork = entries_[index];
    fork.in_serial_scope = fork.site->run_in_place == nullptr || (index > 0 && entries_[index - 1].in_serial_scope);
    if (fork.in_serial_scope) fork.state = status::serial;
    set_tag(*fork.record,
            index << index_shift | seen_bit | (seen.timed && !fork.in_serial_scope ? fork_record::claimed : 0));
  }
}

bool fork_index::is_claimed(const fork_record& record) { return (tag_of(record) & fork_record::claimed) != 0; }

const fork_index::entry* fork_index::claim_on(const fork_record& record) const {
  return is_claimed(record) ? &entries_[index_of(record)] : nullptr;
}

fork_index::entry* fork_index::oldest_open() {
  while (first_open_ < size_ && entries_[first_open_].state != status::open) ++first_open_;
  return first_open_ < size_ ? &entries_[first_open_] : nullptr;
}

fork_index::entry* fork_index::oldest_untaken() {
  for (; first_untaken_ < size_; ++first_untaken_) {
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
  set_tag(*fork.record, tag_of(*fork.record) | fork_record::claimed | taken_bit |
                            std::uint64_t{join.slot} << slot_shift |
                            static_cast<std::uint64_t>(join.rank) << rank_shift);
}

std::optional<join_id> fork_index::join_of(const fork_record& record) {
  const std::uint64_t tag = tag_of(record);
  if ((tag & taken_bit) == 0) return std::nullopt;
  return join_id{static_cast<int>(tag >> rank_shift),
                 static_cast<std::uint32_t>(bits_below(rank_shift, tag) >> slot_shift)};
}

void fork_index::pack(wire& out) const { out.put_block(std::as_bytes(std::span(entries_).first(size_))); }

void fork_index::unpack(wire& in, instant now) {
  const auto block = in.get_block();
  entries_.resize(size_ = block.size() / sizeof(entry));
  std::ranges::copy(block, reinterpret_cast<std::byte*>(entries_.data()));
  for (entry& fork : entries_) fork.seen_at = now;  // clocks differ between hosts
}

}  // namespace tern::sched
