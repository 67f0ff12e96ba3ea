#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cache/types.hpp"

namespace tern::cache {

/// A union of up to `capacity` extents, none of them empty, that never allocates after construction.
///
/// The runs are sorted by segment and offset, and no two of a segment overlap or touch.
class extent_set {
 public:
  static constexpr std::size_t capacity = 1024;

  extent_set() { runs_.reserve(capacity); }

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  /// Counts the extents that went in, however they merged.
  [[nodiscard]] bool full() const { return inserted_ == capacity; }
  [[nodiscard]] bool overlaps(extent where) const { return !empty() && search(where); }

  void insert(extent where);
  void erase_rank(int rank);
  void clear();

 private:
  struct run {
    std::uintptr_t segment;
    std::size_t begin;
    std::size_t end;
    int rank;
    std::uint32_t extents;
  };

  [[nodiscard]] bool search(extent where) const;
  [[nodiscard]] std::vector<run>::const_iterator first_reaching(std::uintptr_t segment, std::size_t offset) const;

  std::vector<run> runs_;
  std::size_t inserted_ = 0;  ///< The sum of `extents`.
};

}  // namespace tern::cache
