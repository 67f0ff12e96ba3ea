#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "cache/geometry.hpp"
#include "cache/slot.hpp"

namespace tern::cache {

/// The extents that nobody writes. Its clock ticks at each `freeze`, and a sub-block is stamped when its fetch starts.
/// So one that lies wholly in an extent that is still frozen, and has a stamp no older than it, cannot have changed.
class frozen_set {
 public:
  explicit frozen_set(const geometry& shape) : shape_(shape) {}

  void freeze(std::uint64_t id, extent where);
  void thaw(std::uint64_t id);

  [[nodiscard]] std::uint64_t now() const { return clock_; }
  /// The valid sub-blocks of `s` that outlive an acquire.
  [[nodiscard]] sub_mask survivors(const slot& s) const;

 private:
  using position = std::pair<std::uintptr_t, std::size_t>;  ///< A segment and an offset.

  struct entry {
    extent where;
    std::uint64_t id;
    std::uint64_t since;
  };

  static position position_of(const rma::segment* segment, std::size_t offset) {
    return {reinterpret_cast<std::uintptr_t>(segment), offset};
  }

  geometry shape_;
  std::multimap<position, entry> entries_;
  std::size_t longest_ = 0;  ///< Bounds how far before a block an entry that reaches it can begin.
  std::uint64_t clock_ = 0;
};

}  // namespace tern::cache
