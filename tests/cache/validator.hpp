#pragma once

#include "cache/block_cache.hpp"

namespace tern::cache {

/// Checks the invariants that stand above the cache's structures, and throws `std::logic_error` at the first that
/// fails.
class validator {
 public:
  static void check(const block_cache& cache);

 private:
  static void check_table(const block_cache& cache);
  static void check_dirt(const block_cache& cache);
  static void check_fetches(const block_cache& cache);
};

}  // namespace tern::cache
