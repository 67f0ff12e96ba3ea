#include "cache/block_cache.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <tern/error.hpp>

namespace tern::cache {
namespace {

/// A whole block costs about one more round trip, so fetching it after this many sub-blocks risks little.
constexpr int popular_subs = 8;

geometry checked_geometry(std::size_t size, policy policy) {
  if (size < block_cache::min_size) {
    throw std::invalid_argument(fmt::format("a cache needs {} bytes or more, not {}", block_cache::min_size, size));
  }
  return geometry(policy == policy::off ? block_cache::min_size : size);
}

os::mapping map_slots(const geometry& shape) {
  os::mapping memory(shape.capacity() + fetch_queue::staging_buffers * shape.block_size());
  // Only advice: small pages work too, and cost more to touch.
  madvise(memory.data(), shape.capacity(), MADV_HUGEPAGE);
  return memory;
}

extent spanning(extent a, extent b) {
  const std::size_t begin = std::min(a.offset, b.offset);
  return {a.segment, begin, std::max(a.offset + a.size, b.offset + b.size) - begin};
}

bool holds_nothing(const slot& s) { return (s.valid | s.dirty) == 0 && s.loans.empty(); }

}  // namespace

block_cache::block_cache(rma::transport& transport, std::size_t size, policy policy)
    : shape_(checked_geometry(size, policy)),
      policy_(policy),
      memory_(map_slots(shape_)),
      registration_(transport.register_buffer(memory_.bytes())),
      channel_(transport, counts_),
      slots_(shape_, memory_.data()),
      dirty_(shape_, channel_),
      fetches_(shape_, channel_, memory_.data() + shape_.capacity()),
      frozen_(shape_),
      streams_(shape_) {}

block_cache::~block_cache() {
  try {
    flush();
  } catch (const error& failure) {
    fmt::print(stderr, "tern: the cache could not finish its transfers: {}\n", failure.what());
  }
}

std::byte* block_cache::borrow(extent where, access mode) {
  const piece part = shape_.first_piece(where);
  if (policy_ == policy::off || where.size == 0 || part.bytes.size() != where.size) return nullptr;
  slot& s = use(part);
  if (s.loans.empty() ? lent_slots_ == shape_.max_lent_slots() : s.loans.size() == slot::max_loans) return nullptr;

  lookup result{where};
  if (mode == access::write) {
    prepare_write(s, part.bytes);
  } else {
    if (mode == access::read_write) channel_.drain_puts(where);
    demand(s, part.bytes, result);
    if (result.waits) fetches_.await(s, part.bytes);
  }
  // After its own fetch, which must not skip it, and before read-ahead, which must not evict it.
  if (s.loans.empty()) ++lent_slots_;
  s.loans.push_back(part.bytes);
  if (mode != access::write) finish_access(result);
  return s.data + part.bytes.begin;
}

void block_cache::give_back(extent where, access mode, bool written) {
  const piece part = shape_.first_piece(where);
  slot* s = slots_.find(part.segment, part.block);
  if (s == nullptr || !s->end_loan(part.bytes)) throw std::logic_error("the cache was given back what it did not lend");
  if (s->loans.empty()) --lent_slots_;
  if (mode == access::read) return;

  const sub_mask subs = shape_.touched_by(part.bytes);
  fetches_.land(*s, subs);
  if (written) {
    refresh(*s);
    finish_write(*s, part.bytes);
  } else {
    s->valid &= ~subs;
  }
}

void block_cache::read(extent from, std::byte* to) {
  if (from.size == 0) return;
  if (bypasses(from)) {
    fetches_.await(get_around(from, to));
    ++counts_.misses;
    return;
  }
  lookup result{from};
  shape_.for_each_piece(from, [&](const piece& part) {
    slot& s = use(part);
    demand(s, part.bytes, result);
    fetches_.copy_out(s, part.bytes, to);
    to += part.bytes.size();
  });
  finish_access(result);
}

void block_cache::complete() { fetches_.complete(); }

void block_cache::write(const std::byte* from, extent to) {
  if (to.size == 0) return;
  if (bypasses(to)) {
    put_nb(from, to);
    channel_.drain_puts(to);
    return;
  }
  shape_.for_each_piece(to, [&](const piece& part) {
    slot& s = use(part);
    prepare_write(s, part.bytes);
    std::memcpy(s.data + part.bytes.begin, from, part.bytes.size());
    finish_write(s, part.bytes);
    from += part.bytes.size();
  });
}

void block_cache::prefetch(extent where) {
  if (policy_ == policy::off) return;
  fetch_ahead({where.segment, where.offset, std::min(where.size, shape_.max_prefetch())});
  fetches_.submit();
}

void block_cache::get_nb(extent from, std::byte* to) {
  if (from.size != 0) get_around(from, to);
}

void block_cache::put_nb(const std::byte* from, extent to) {
  if (to.size == 0) return;
  discard(to);
  channel_.put(from, to);
}

void block_cache::flush() { channel_.flush_all(); }

void block_cache::release() {
  dirty_.write_back_all();
  channel_.drain_puts();
}

void block_cache::acquire() {
  ++epoch_;
  streams_.forget();
}

void block_cache::discard(extent where) {
  if (where.size == 0) return;
  slots_.for_each_in(where, [&](slot& s, byte_range bytes) {
    const sub_mask subs = shape_.touched_by(bytes);
    fetches_.land(s, subs);
    dirty_.drop(s, bytes);
    s.valid &= ~subs;
  });
  channel_.drain_puts(where);
}

void block_cache::freeze(std::uint64_t id, extent where) { frozen_.freeze(id, where); }

void block_cache::thaw(std::uint64_t id) { frozen_.thaw(id); }

const counters& block_cache::counts() const { return counts_; }

std::span<const std::byte> block_cache::memory() const { return memory_.bytes().first(shape_.capacity()); }

bool block_cache::bypasses(extent where) const {
  return policy_ == policy::off || where.size > shape_.max_cached_copy();
}

/// The slot of a block, up to date with the epoch. It holds that block until the next `use`, or while it is lent.
slot& block_cache::use(const piece& part) {
  slot* s = slots_.find(part.segment, part.block);
  if (s == nullptr) {
    s = &vacate();
    slots_.assign(*s, part.segment, part.block);
  }
  refresh(*s);
  return *s;
}

/// Counts as a use of `s`, and applies the acquires since its last one. So older epochs come first in order of use.
void block_cache::refresh(slot& s) {
  slots_.touch(s);
  if (s.epoch == epoch_) return;
  s.epoch = epoch_;
  s.valid = frozen_.survivors(s);
  counts_.bytes_kept += shape_.size_of(s.valid);
}

/// An idle, clean slot: one that an acquire emptied, or else an untouched one, or else the least recently used.
slot& block_cache::vacate() {
  slot* s = slots_.least_recent();
  for (; s != nullptr; s = slots_.least_recent()) {
    const bool stale = s->epoch != epoch_;
    if (stale) refresh(*s);
    if (holds_nothing(*s)) break;
    if (stale) continue;
    if (slots_.can_grow()) return slots_.grow();
    if (s->loans.empty()) {
      ++counts_.evictions;
      break;
    }
    slots_.touch(*s);
  }
  if (s == nullptr) return slots_.grow();
  dirty_.write_back(*s);
  prepare_write(*s, {0, shape_.block_size()});
  return *s;
}

/// Starts to fetch what is missing of `bytes`. A miss in a block that has proved popular fetches the rest of it too,
/// which serves walks that are local but not in order.
void block_cache::demand(slot& s, byte_range bytes, lookup& result) {
  const sub_mask wanted = shape_.touched_by(bytes);
  if ((wanted & ~s.readable()) == 0) return;
  sub_mask missing = wanted & ~s.valid;
  missing &= ~dirty_.covering(s, missing, bytes);
  if (missing != 0) {
    if (std::popcount(s.valid) >= popular_subs) {
      const byte_range block = s.clip({0, shape_.block_size()});
      missing |= shape_.touched_by(block) & ~s.valid & ~s.pending & ~fetches_.guarded(s);
      result.reach = spanning(result.reach, s.remote(block));
    }
    fetches_.start(s, missing, frozen_.now());
    result.missed = true;
  }
  result.waits |= (wanted & s.pending) != 0;
}

void block_cache::finish_access(const lookup& result) {
  ++(result.missed ? counts_.misses : counts_.hits);
  if (!result.waits && !result.missed) return;
  fetch_ahead(streams_.observe(result.reach, result.missed));
  fetches_.submit();
}

/// Fetches what is missing of `where` and can go straight into a slot.
void block_cache::fetch_ahead(extent where) {
  shape_.for_each_piece(where, [&](const piece& part) {
    slot& s = use(part);
    const sub_mask missing = shape_.touched_by(part.bytes) & ~s.valid & ~fetches_.guarded(s);
    if (missing != 0) counts_.bytes_ahead += shape_.size_of(fetches_.start(s, missing, frozen_.now()));
  });
}

/// Afterwards, no get writes to `bytes` of the slot and no put reads them.
void block_cache::prepare_write(slot& s, byte_range bytes) {
  fetches_.land(s, shape_.touched_by(bytes));
  channel_.drain_puts(s.remote(bytes));
}

void block_cache::finish_write(slot& s, byte_range bytes) {
  s.valid |= dirty_.mark(s, bytes);
  if (policy_ == policy::write_through) dirty_.write_back(s);
}

/// A get that bypasses the slots, and so first sends home what they have of it.
rma::ticket block_cache::get_around(extent from, std::byte* to) {
  slots_.for_each_in(from, [&](slot& s, byte_range bytes) {
    if (s.dirty != 0 && !s.dirty_bytes.none(bytes)) dirty_.write_back(s);
  });
  return channel_.ordered_get(from, to);
}

}  // namespace tern::cache
