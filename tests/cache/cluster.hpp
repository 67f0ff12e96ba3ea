#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "cache/block_cache.hpp"
#include "rma/os.hpp"
#include "tests/support/simulated_network.hpp"

namespace tern::testing {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = kib * kib;

/// Ranks on a simulated network, each with a cache and a segment of zeros.
class cluster {
 public:
  cluster(int ranks, std::size_t segment_size, std::size_t cache_size, cache::policy policy, std::uint64_t seed)
      : network_(ranks, seed) {
    for (int rank = 0; rank < ranks; ++rank) {
      const auto home = homes_.emplace_back(segment_size).bytes().first(segment_size);
      windows_.push_back(network_.at(rank).create_window(home));
      caches_.emplace_back(network_.at(rank), cache_size, policy);
    }
  }

  [[nodiscard]] simulated_network& network() { return network_; }
  [[nodiscard]] cache::block_cache& cache_of(int rank) { return caches_[rank]; }
  [[nodiscard]] std::byte* home_of(int rank) { return homes_[rank].data(); }
  /// Bytes of the segment of `owner`, as `rank` names them.
  [[nodiscard]] cache::extent extent_of(int rank, int owner, std::size_t offset, std::size_t size) {
    return {&windows_[rank]->at(owner), offset, size};
  }

 private:
  simulated_network network_;
  std::vector<os::mapping> homes_;
  std::vector<std::unique_ptr<rma::window>> windows_;
  std::deque<cache::block_cache> caches_;
};

}  // namespace tern::testing
