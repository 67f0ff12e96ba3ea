#include "cache/fetch_queue.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <utility>

namespace tern::cache {
namespace {

/// Fetching this many sub-blocks again costs less than a second message.
constexpr int max_bridged = 16;

}  // namespace

fetch_queue::fetch_queue(const geometry& shape, channel& channel, std::byte* staging)
    : shape_(shape), channel_(channel), ring_(std::bit_ceil(std::min<std::size_t>(shape.slot_count(), 4096))) {
  for (staging_buffer& buffer : staging_) {
    buffer.data = staging;
    buffer.wanted.resize(shape.block_size() / byte_mask::word_bits);
    staging += shape.block_size();
  }
}

sub_mask fetch_queue::guarded(const slot& s) const {
  sub_mask subs = s.dirty;
  for (const byte_range loan : s.loans) subs |= shape_.touched_by(loan);
  return subs;
}

sub_mask fetch_queue::start(slot& s, sub_mask subs, std::uint64_t now) {
  land(s, subs);
  const sub_mask in_use = guarded(s);
  const sub_mask gaps = hull(subs) & ~subs;
  if ((gaps & (in_use | s.pending)) == 0 && std::popcount(gaps) <= max_bridged) subs |= gaps;
  for_each_sub_run(subs, [&](sub_mask run) {
    start_run(s, run, (run & in_use) != 0);
    std::fill_n(s.fetched_at.begin() + std::countr_zero(run), std::popcount(run), now);
  });
  return subs;
}

void fetch_queue::start_run(slot& s, sub_mask run, bool staged) {
  fetch& f = ring_[started_ & (ring_.size() - 1)];
  if (f.target != nullptr) land(f);
  const byte_range subs = shape_.bytes_of(run);
  f.staging = staged ? &stage(s, subs) : nullptr;
  if (staged) f.staging->user = &f;

  const transfer get{s.remote(s.clip(subs)), (staged ? f.staging->data : s.data) + subs.begin};
  if (!open_.join(get)) {
    submit();
    open_ = get;
  }
  ++started_;
  ++unsent_;
  f.target = &s;
  f.subs = run;
  f.next_in_slot = std::exchange(s.fetches, &f);
  s.valid |= run;
  s.pending |= run;
}

/// The bytes to skip are fixed now: one that is written back or given back meanwhile may be newer than the fetch.
staging_buffer& fetch_queue::stage(const slot& s, byte_range subs) {
  staging_buffer& buffer = staging_[staged_++ % staging_buffers];
  if (buffer.user != nullptr) land(*buffer.user);
  const byte_mask wanted(buffer.wanted.data());
  if (s.dirty != 0) {
    const auto dirty = s.dirty_bytes.words(subs);
    std::transform(dirty.begin(), dirty.end(), wanted.words(subs).begin(), std::bit_not());
  } else {
    wanted.set(subs);
  }
  for (const byte_range loan : s.loans) wanted.clear(loan);
  return buffer;
}

void fetch_queue::submit() {
  if (unsent_ == 0) return;
  const rma::ticket ticket = channel_.get(open_.remote, open_.local);
  for (; unsent_ != 0; --unsent_) ring_[(started_ - unsent_) & (ring_.size() - 1)].ticket = ticket;
  open_ = {};
}

void fetch_queue::await(slot& s, byte_range bytes) {
  for_each_fetch(s, shape_.touched_by(bytes), [&](fetch& f) {
    if (!f.is_linked()) awaited_.push_back(f);
  });
}

void fetch_queue::copy_out(slot& s, byte_range bytes, std::byte* to) {
  const sub_mask subs = shape_.touched_by(bytes);
  if ((s.pending & subs) == 0) {
    std::memcpy(to, s.data + bytes.begin, bytes.size());
    return;
  }
  const auto delivery_of = [&](sub_mask run) {
    const byte_range part = shape_.bytes_of(run).within(bytes);
    return fetch::delivery{part, to + (part.begin - bytes.begin)};
  };
  for_each_fetch(s, subs, [&](fetch& f) {
    if (f.deliveries.size() == f.deliveries.capacity()) {
      land(f);
    } else {
      f.deliveries.push_back(delivery_of(f.subs));
    }
  });
  await(s, bytes);
  for_each_sub_run(subs & ~s.pending, [&](sub_mask run) {
    const fetch::delivery now = delivery_of(run);
    std::memcpy(now.to, s.data + now.bytes.begin, now.bytes.size());
  });
}

void fetch_queue::complete() {
  while (!awaited_.empty()) land(awaited_.front());
  for (const rma::ticket get : awaited_gets_) channel_.wait(get);
  awaited_gets_.clear();
}

void fetch_queue::land(fetch& f) {
  submit();
  channel_.wait(f.ticket);
  slot& s = *std::exchange(f.target, nullptr);
  if (f.staging != nullptr) {
    byte_mask(f.staging->wanted.data()).for_each_run(shape_.bytes_of(f.subs), [&](byte_range run) {
      std::memcpy(s.data + run.begin, f.staging->data + run.begin, run.size());
    });
    f.staging->user = nullptr;
  }
  for (const auto& [bytes, to] : f.deliveries) std::memcpy(to, s.data + bytes.begin, bytes.size());
  f.deliveries.clear();
  f.unlink();
  fetch** link = &s.fetches;
  while (*link != &f) link = &(*link)->next_in_slot;
  *link = f.next_in_slot;
  s.pending &= ~f.subs;
}

}  // namespace tern::cache
