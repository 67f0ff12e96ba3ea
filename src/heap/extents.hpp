#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

namespace tern::heap {

/// Hands out ranges of numbers by best fit. Invariants: `free_` and `by_size_` hold the same ranges, no two of them
/// touch, and none overlaps one in `used_`.
class extents {
 public:
  void add(std::uint64_t begin, std::uint64_t size);
  std::optional<std::uint64_t> take(std::uint64_t size, std::uint64_t alignment);
  /// False unless `take` returned `begin` for this size and it has not been given back since.
  bool give_back(std::uint64_t begin, std::uint64_t size);

  /// Sizes by beginning.
  [[nodiscard]] const std::map<std::uint64_t, std::uint64_t>& free_ranges() const { return free_; }

 private:
  void remove(std::uint64_t begin, std::uint64_t size);

  std::map<std::uint64_t, std::uint64_t> free_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;
  std::unordered_map<std::uint64_t, std::uint64_t> used_;
};

}  // namespace tern::heap
