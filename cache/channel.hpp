#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cache/extent_set.hpp"
#include "cache/types.hpp"
#include "rma/transport.hpp"

namespace tern::cache {

/// Remote bytes and the local memory that they move to or from.
struct transfer {
  /// Large enough to hide the cost of a message, and small enough that several are in flight in a stream.
  static constexpr std::size_t max_joined = std::size_t{256} << 10;

  extent remote{};
  std::byte* local = nullptr;

  /// Takes in `other` if this is empty, or if the two are neighbours both here and at home.
  [[nodiscard]] bool join(const transfer& other);
};

/// The cache's way to the transport. It orders overlapping operations, which the transport does not, and counts bytes.
///
/// - `puts_` covers every put that is not flushed, and `gets_` every unflushed `ordered_get`.
/// - No get starts while it overlaps `puts_`, and no put while it overlaps either set.
///
/// Extents are never empty.
class channel {
 public:
  channel(rma::transport& transport, counters& counts) : transport_(transport), counts_(counts) {}

  /// Sees every earlier put. The caller keeps later puts away from the bytes that it cares about.
  rma::ticket get(extent from, std::byte* to);
  /// Sees every earlier put and no later one.
  rma::ticket ordered_get(extent from, std::byte* to);
  void put(const std::byte* from, extent to);
  /// `mask` has at least one bit set.
  void put_masked(const std::byte* from, std::span<const std::uint64_t> mask, extent to);

  void wait(rma::ticket get) { transport_.wait(get); }
  /// Pushes out what a back end has queued.
  void progress() { transport_.progress(); }
  /// Completes the puts that overlap `where`, which frees their buffers.
  void drain_puts(extent where) {
    if (puts_.overlaps(where)) flush(where.segment->rank());
  }
  void drain_puts() {
    if (!puts_.empty()) flush_all();
  }
  void flush_all();

 private:
  void flush(int rank);
  void admit_put(extent to);

  rma::transport& transport_;
  counters& counts_;
  extent_set puts_;
  extent_set gets_;
};

}  // namespace tern::cache
