#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "rma/transport.hpp"

namespace tern::cache {

enum class policy { write_back, write_through, off };

/// Bytes of one remote segment.
struct extent {
  const rma::segment* segment;
  std::size_t offset;
  std::size_t size;
};

/// Bytes that may be read in place, and the segment offset of the first.
struct resident {
  std::size_t offset = 0;
  std::span<const std::byte> data;
};

struct counters {
  std::uint64_t hits = 0;           ///< Reads and readable loans that started no fetch of their own.
  std::uint64_t misses = 0;         ///< Those that did.
  std::uint64_t bytes_fetched = 0;  ///< With read-ahead and bulk gets.
  std::uint64_t bytes_written = 0;  ///< With bulk puts.
  std::uint64_t bytes_ahead = 0;    ///< Fetched by read-ahead and `prefetch`.
  std::uint64_t bytes_kept = 0;     ///< Frozen bytes found to have survived an acquire.
  std::uint64_t evictions = 0;      ///< Slots that held something of value when they were reused.
};

}  // namespace tern::cache
