#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tern/access.hpp>

#include "cache/channel.hpp"
#include "cache/dirty_set.hpp"
#include "cache/fetch_queue.hpp"
#include "cache/frozen_set.hpp"
#include "cache/geometry.hpp"
#include "cache/slot_table.hpp"
#include "cache/stream_detector.hpp"
#include "cache/types.hpp"
#include "rma/os.hpp"
#include "rma/transport.hpp"

namespace tern::cache {

/// One rank's cache of remote memory. A rank always sees its own writes. It sees another rank's after that rank's
/// `release` and then its own `acquire`.
///
/// Callers hold one lock around every call but `peek`. The helper thread calls only `release`, `freeze`, `thaw` and
/// `counts`, which leave alone all that `peek` reads or has returned.
class block_cache {
 public:
  static constexpr std::size_t min_size = std::size_t{64} << 10;

  /// `size` is at least `min_size`. Memory is touched as it comes into use.
  block_cache(rma::transport& transport, std::size_t size, policy policy);
  block_cache(const block_cache&) = delete;
  block_cache& operator=(const block_cache&) = delete;
  /// Waits for transfers in flight, and drops what was not released.
  ~block_cache();

  /// The readable run around `where`, or nothing unless all of `where` is in it. Counts nothing and needs no lock.
  /// The run holds until the worker's next call other than `peek`. It may be cut short so that a stream comes back
  /// to `read` in time for read-ahead.
  [[nodiscard]] resident peek(extent where) const;

  /// Lends `where` in place and starts its fetch, unless the mode is `write`; the bytes are there after `complete`.
  /// The address is congruent to the offset modulo 4096. Returns null if it cannot be lent in place (it spans slots,
  /// too many are lent, or the policy is `off`); the caller then assembles a copy with `read` and `write`.
  [[nodiscard]] std::byte* borrow(extent where, access mode);
  /// Ends a loan. A writable one becomes dirty, whole, if `written`; otherwise its bytes are of no value any more.
  void give_back(extent where, access mode, bool written);
  /// Starts a copy out, of any size; `to` is filled after `complete`. What is large for the cache bypasses it.
  void read(extent from, std::byte* to);
  /// Waits for what `borrow` and `read` started, and not for read-ahead.
  void complete();
  /// Copies in, at any size. `from` is free on return.
  void write(const std::byte* from, extent to);
  /// Starts to fetch as much of `where` as the cache can usefully hold.
  void prefetch(extent where);

  /// Bulk copies, which bypass the cache and stay coherent with it. Their buffers are in use until `flush`.
  void get_nb(extent from, std::byte* to);
  void put_nb(const std::byte* from, extent to);
  /// Also waits for read-ahead, so call it before a segment that the cache has seen is destroyed.
  void flush();

  /// Makes this rank's writes visible at their homes, bulk puts too. Free when there are none.
  void release();
  /// Forgets, in O(1), all that is neither dirty, lent nor frozen.
  void acquire();
  /// For memory that is being freed or was just allocated: drops its cached and dirty bytes and drains its puts.
  void discard(extent where);

  /// Nobody writes `where` until `thaw(id)`, so what is fetched of it from now on survives `acquire`.
  /// Several extents may share an id, ids are never reused, and frozen extents may overlap.
  void freeze(std::uint64_t id, extent where);
  /// Takes effect by the next `acquire`.
  void thaw(std::uint64_t id);

  [[nodiscard]] const counters& counts() const;
  /// The slots, which loans and `peek` point into.
  [[nodiscard]] std::span<const std::byte> memory() const;

 private:
  friend class validator;

  /// What a read or a borrow has met so far.
  struct lookup {
    extent reach;         ///< The access, and what was fetched along with it.
    bool waits = false;   ///< Some of its bytes have not landed.
    bool missed = false;  ///< It started a fetch.
  };

  [[nodiscard]] bool bypasses(extent where) const;
  slot& use(const piece& part);
  void refresh(slot& s);
  slot& vacate();
  void demand(slot& s, byte_range bytes, lookup& result);
  void finish_access(const lookup& result);
  void fetch_ahead(extent where);
  void prepare_write(slot& s, byte_range bytes);
  void finish_write(slot& s, byte_range bytes);
  rma::ticket get_around(extent from, std::byte* to);

  geometry shape_;
  policy policy_;
  std::uint64_t epoch_ = 1;
  std::size_t lent_slots_ = 0;
  counters counts_;
  os::mapping memory_;  ///< The slots, then the staging buffers.
  std::unique_ptr<rma::registration> registration_;
  channel channel_;
  slot_table slots_;
  dirty_set dirty_;
  fetch_queue fetches_;
  frozen_set frozen_;
  stream_detector streams_;
};

// Budget: one hash probe and a few bit operations. Read-ahead stays pending until `read` or `borrow` reaches it, so a
// run ends there, and the stream detector hears of the reader's progress.
inline resident block_cache::peek(extent where) const {
  const piece part = shape_.first_piece(where);
  const slot* s = slots_.find(part.segment, part.block);
  if (s == nullptr || s->epoch != epoch_ || where.size == 0 || part.bytes.size() != where.size) return {};
  const sub_mask holes = ~s->readable();
  const sub_mask wanted = shape_.touched_by(part.bytes);
  if ((wanted & holes) != 0) return {};
  const sub_mask below = wanted - 1;
  const std::size_t first = subs_per_block - std::countl_zero(holes & below);
  const std::size_t end = std::countr_zero(holes & ~below);
  const byte_range run = s->clip({first * shape_.sub_size(), end * shape_.sub_size()});
  return {s->block + run.begin, {s->data + run.begin, run.size()}};
}

}  // namespace tern::cache
