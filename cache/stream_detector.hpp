#pragma once

#include <boost/container/static_vector.hpp>
#include <cstddef>
#include <cstdint>

#include "cache/geometry.hpp"

namespace tern::cache {

/// Decides what to read ahead. It hears only of accesses whose bytes had not landed, so hits cost it nothing.
///
/// A miss on its own fetches no more than it touches, and is remembered as a stream without a direction. A miss just
/// above or below it gives the stream its direction and its first *batch* of read-ahead. From then on, the first access
/// to the newest batch asks for the next, which is larger up to a limit. So a stream runs one to two batches ahead of
/// its reader, and wastes no more than a constant times what the reader used.
class stream_detector {
 public:
  explicit stream_detector(const geometry& shape) : shape_(shape) {}

  /// Returns the batch to fetch, which lies in the segment and may be empty. `missed` is false if `access` was
  /// already on its way.
  [[nodiscard]] extent observe(extent access, bool missed);
  void forget() { streams_.clear(); }

 private:
  enum class heading { unknown, up, down };

  struct stream {
    const rma::segment* segment;
    byte_range newest;  ///< Segment offsets of the last batch, or of the first miss.
    std::size_t batch;  ///< The last batch's size before rounding, or 0.
    heading direction;
    std::uint64_t used_at;
  };

  [[nodiscard]] heading continues(const stream& s, byte_range access) const;
  extent advance(stream& s, byte_range access, heading direction);
  void remember(const rma::segment* segment, byte_range access);

  geometry shape_;
  boost::container::static_vector<stream, 32> streams_;
  std::uint64_t clock_ = 0;
};

}  // namespace tern::cache
