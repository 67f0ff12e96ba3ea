#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <random>
#include <vector>

#include "cluster.hpp"
#include "memory_model.hpp"

namespace tern::testing {

/// Random calls on the caches of several ranks, whose every result is compared with a `memory_model`. Reads may race
/// with writes, and then the racing bytes go unchecked. Nothing else races. A wrong byte throws `std::runtime_error`.
class random_program {
 public:
  static constexpr int ranks = 3;

  /// How often the things happened that make a run worth having.
  struct coverage {
    cache::counters counts;
    std::uint64_t bytes_checked = 0;
    std::uint64_t loans = 0;
    std::uint64_t refused_loans = 0;
    std::uint64_t peeks = 0;
    std::uint64_t masked_puts = 0;
  };

  random_program(std::size_t cache_size, cache::policy policy, std::uint64_t seed, coverage& covered);

  /// Ends by checking home memory.
  void run(int steps);

 private:
  enum class purpose { read, bulk_get, bulk_put, loan, frozen };

  /// An access that has begun and not ended, and so keeps others out.
  struct hold {
    purpose what;
    int rank;
    interval where;
    memory_model::expectation expected{};
    rma::bytes buffer{};
    access mode = access::read;
    std::byte* lent = nullptr;
    bool ready = false;                     ///< A loan's bytes have arrived.
    std::vector<std::size_t> were_dirty{};  ///< What a writable loan may spoil.
    std::uint64_t id = 0;

    [[nodiscard]] bool writes() const { return mode != access::read; }
  };
  using hold_iterator = std::list<hold>::iterator;

  std::size_t below(std::size_t limit) { return random_() % limit; }
  rma::bytes random_bytes(std::size_t size);
  interval pick();
  template <class Conflict, class Allowed>
  interval pick(Conflict conflicts, Allowed allowed);
  interval pick_to_read();
  interval pick_to_write();
  hold_iterator pick_hold(purpose what);

  cache::block_cache& cache() { return cluster_.cache_of(rank_); }
  cache::extent extent_of(interval where, int rank);
  cache::extent extent_of(interval where) { return extent_of(where, rank_); }
  void compare(const char* what, interval where, const memory_model::expectation& expected, const std::byte* actual);

  void step();
  void read(purpose what);
  void write();
  void scatter();
  void put_nb();
  void peek();
  void borrow();
  void use_loan(hold& loan);
  void give_back(hold_iterator loan);
  void complete();
  void flush();
  void release();
  void acquire();
  void discard();
  void freeze();
  void thaw();
  void finish();

  std::size_t cache_size_;
  std::size_t segment_size_;
  cache::geometry shape_;
  std::mt19937_64 random_;
  coverage& covered_;
  memory_model model_;
  std::list<hold> holds_;  ///< Outlives the caches, which may be using its buffers.
  cluster cluster_;
  int rank_ = 0;
  bool calm_ = false;                     ///< A spell without acquires, in which the caches fill up.
  std::array<std::size_t, 4> cursors_{};  ///< Where the ranks crowd together. Even ones move up, odd ones down.
  std::uint64_t last_freeze_ = 0;
};

}  // namespace tern::testing
