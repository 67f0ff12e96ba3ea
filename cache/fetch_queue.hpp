#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "cache/channel.hpp"
#include "cache/geometry.hpp"
#include "cache/slot.hpp"

namespace tern::cache {

/// A block's worth of memory for a fetch that must leave some bytes of its slot alone.
struct staging_buffer {
  std::byte* data = nullptr;
  std::vector<std::uint64_t> wanted;  ///< The byte mask of what goes on to the slot.
  fetch* user = nullptr;
};

/// Adjacent sub-blocks on their way into a slot. It *lands* when the worker has waited for it and merged it, which may
/// be long after the transport is done.
struct fetch : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  /// Bytes that a `read` wants as soon as they land.
  struct delivery {
    byte_range bytes;
    std::byte* to;
  };

  slot* target = nullptr;  ///< Null once landed.
  sub_mask subs = 0;
  fetch* next_in_slot = nullptr;
  rma::ticket ticket = 0;
  staging_buffer* staging = nullptr;
  boost::container::static_vector<delivery, 4> deliveries;
};

/// The fetches that have not landed.
///
/// - They live in a ring, whose oldest entry lands to make room.
/// - The last `unsent_` of them share the get `open_`, which waits for `submit` in case a neighbour joins it.
/// - A fetch goes straight into its slot unless one of its sub-blocks was dirty or lent when it started. Then it is
///   staged, and skips those bytes. Whoever is about to write to a pending sub-block lands it first.
class fetch_queue {
 public:
  static constexpr std::size_t staging_buffers = 4;

  /// `staging` has room for `staging_buffers` blocks.
  fetch_queue(const geometry& shape, channel& channel, std::byte* staging);

  /// The sub-blocks that a fetch cannot overwrite whole.
  [[nodiscard]] sub_mask guarded(const slot& s) const;
  /// Makes `subs` valid and pending, and stamps them with `now`. Returns them, with any gaps that it fetches too.
  sub_mask start(slot& s, sub_mask subs, std::uint64_t now);
  /// Issues what `start` has held back.
  void submit();

  /// Has `complete` wait for `bytes`.
  void await(slot& s, byte_range bytes);
  void await(rma::ticket get) { awaited_gets_.push_back(get); }
  /// Copies out the bytes that are there now, and the others when they land, by `complete` at the latest.
  void copy_out(slot& s, byte_range bytes, std::byte* to);
  void complete();

  /// Afterwards, none of `subs` is pending.
  void land(slot& s, sub_mask subs) {
    if ((s.pending & subs) != 0) for_each_fetch(s, subs, [this](fetch& f) { land(f); });
  }

 private:
  friend class validator;

  /// `visit` may land the fetch that it is given.
  template <class F>
  static void for_each_fetch(slot& s, sub_mask subs, F visit) {
    for (fetch *f = s.fetches, *next = nullptr; f != nullptr; f = next) {
      next = f->next_in_slot;
      if ((f->subs & subs) != 0) visit(*f);
    }
  }

  void start_run(slot& s, sub_mask run, bool staged);
  staging_buffer& stage(const slot& s, byte_range subs);
  void land(fetch& f);

  geometry shape_;
  channel& channel_;
  std::vector<fetch> ring_;
  std::size_t started_ = 0;
  std::size_t unsent_ = 0;
  transfer open_;
  std::array<staging_buffer, staging_buffers> staging_;
  std::size_t staged_ = 0;
  boost::intrusive::list<fetch, boost::intrusive::constant_time_size<false>> awaited_;
  std::vector<rma::ticket> awaited_gets_;
};

}  // namespace tern::cache
