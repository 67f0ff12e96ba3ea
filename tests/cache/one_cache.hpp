#pragma once

#include <algorithm>
#include <catch2/catch.hpp>
#include <cstddef>
#include <cstdint>

#include "cluster.hpp"
#include "validator.hpp"

namespace tern::testing {

inline rma::bytes filled(std::size_t size, int value) { return rma::bytes(size, static_cast<std::byte>(value)); }

/// Rank 0's cache of rank 1's segment. A change made straight at home stands for another rank's released write.
struct one_cache {
  explicit one_cache(std::uint64_t seed = 0, std::size_t cache_size = 8 * mib, std::size_t segment_size = 32 * mib,
                     cache::policy policy = cache::policy::write_back)
      : ranks(2, segment_size, cache_size, policy, seed), cache(ranks.cache_of(0)), shape(cache_size) {}
  one_cache(const one_cache&) = delete;
  one_cache& operator=(const one_cache&) = delete;
  ~one_cache() { CHECK_NOTHROW(cache::validator::check(cache)); }

  cache::extent at(std::size_t offset, std::size_t size) { return ranks.extent_of(0, 1, offset, size); }
  traffic sent() { return ranks.network().traffic_of(0); }

  void set_home(std::size_t offset, std::size_t size, int value) {
    std::fill_n(ranks.home_of(1) + offset, size, static_cast<std::byte>(value));
  }
  rma::bytes home(std::size_t offset, std::size_t size) {
    return {ranks.home_of(1) + offset, ranks.home_of(1) + offset + size};
  }

  rma::bytes read(std::size_t offset, std::size_t size) {
    rma::bytes values(size);
    cache.read(at(offset, size), values.data());
    cache.complete();
    return values;
  }
  void write(std::size_t offset, std::size_t size, int value) {
    cache.write(filled(size, value).data(), at(offset, size));
  }
  /// Reads a word as `global_ptr::get` does.
  void get(std::size_t offset, std::size_t size = 8) {
    if (!is_resident(offset, size)) read(offset, size);
  }
  bool is_resident(std::size_t offset, std::size_t size) { return !cache.peek(at(offset, size)).data.empty(); }

  cluster ranks;
  cache::block_cache& cache;
  cache::geometry shape;
};

}  // namespace tern::testing
