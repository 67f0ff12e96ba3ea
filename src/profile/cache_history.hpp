#pragma once

#include <functional>
#include <unordered_map>

#include "cache/geometry.hpp"
#include "src/profile/causes.hpp"

namespace tern::profile {

/// Explains misses by what a cache without a size limit would hold. A miss is cold if some of its bytes were never
/// here, an invalidation if some were last here before an acquire, and otherwise one of capacity. Ranges are in
/// `places`.
class cache_history {
 public:
  explicit cache_history(std::size_t cache_size) : shape_(cache_size) {}

  [[nodiscard]] std::size_t sub_block_size() const { return shape_.sub_size(); }

  /// A read begins: returns what kind of miss it is, should it be one.
  /// `first_use(fetcher, begin, size)` is called for the read-ahead that it is the first to need.
  miss demand(std::uint64_t begin, std::size_t size,
              const std::function<void(const origin&, std::uint64_t, std::size_t)>& first_use);
  /// What is fetched from now on, nobody has asked for.
  void end_demand() { demand_ = {}; }
  void fetched(std::uint64_t begin, std::size_t size, const origin& by);
  void written(std::uint64_t begin, std::size_t size);
  /// The memory was freed, or is new.
  void forget(std::uint64_t begin, std::size_t size);
  void acquire() { ++epoch_; }

  [[nodiscard]] std::uint64_t bytes_ahead() const { return bytes_ahead_; }
  [[nodiscard]] std::uint64_t bytes_ahead_used() const { return bytes_ahead_used_; }

 private:
  struct block {
    std::uint64_t epoch = 0;
    cache::sub_mask ever = 0;
    cache::sub_mask this_epoch = 0;
    cache::sub_mask ahead = 0;  ///< Fetched, and not yet asked for.
    origin fetcher;             ///< Who last read ahead here.
  };

  template <class Visit>
  void for_each_block(std::uint64_t begin, std::size_t size, Visit visit);

  cache::geometry shape_;
  std::unordered_map<std::uint64_t, block> blocks_;
  std::uint64_t epoch_ = 0;
  cache::extent demand_{};
  std::uint64_t bytes_ahead_ = 0;
  std::uint64_t bytes_ahead_used_ = 0;
};

}  // namespace tern::profile
