#include <catch2/catch.hpp>
#include <random>

#include "one_cache.hpp"

namespace tern::testing {
namespace {

constexpr std::size_t default_size = 128 * mib;

/// Visits a tree of `depth` levels from its root down. Its nodes lie from `first` on, each after its children.
void walk_tree(one_cache& c, std::size_t first, int depth, bool left_first) {
  constexpr std::size_t node = 24;
  const std::size_t child_size = ((std::size_t{1} << (depth - 1)) - 1) * node;
  c.get(first + 2 * child_size, node);
  if (depth == 1) return;
  walk_tree(c, first + (left_first ? 0 : child_size), depth - 1, left_first);
  walk_tree(c, first + (left_first ? child_size : 0), depth - 1, left_first);
}

}  // namespace

TEST_CASE("a stream in either direction moves in large gets, and stays in its segment") {
  constexpr std::size_t size = 16 * mib + 4 * kib;
  const std::size_t step = GENERATE(std::size_t{64}, 4 * kib, 64 * kib);
  const bool up = GENERATE(true, false);
  CAPTURE(step, up);
  one_cache c(0, default_size, size);
  for (std::size_t done = 0; done + step <= size; done += step) c.get(up ? done : size - done - step, step);
  CHECK(c.sent().bytes_got == size);
  CHECK(c.sent().gets < size / (256 * kib) + 16);
  CHECK(c.cache.counts().misses <= 2);
}

TEST_CASE("interleaved streams are each read ahead, through a cache smaller than they are") {
  one_cache c(0, 16 * mib);
  constexpr std::size_t leaf = 16 * kib + 12;
  for (std::size_t done = 0; done < 6 * mib; done += leaf) {
    for (std::size_t stream = 0; stream < 4; ++stream) c.read(stream * 8 * mib + 100 + done, leaf);
  }
  CHECK(c.cache.counts().evictions > 0);
  CHECK(c.cache.counts().misses <= 8);
  CHECK(c.sent().bytes_got <= 4 * (7 * mib + 2 * leaf));
}

TEST_CASE("random reads cost about a round trip each at most, whether or not their array fits") {
  constexpr std::size_t reads = 40'000;
  constexpr std::size_t bytes_in_a_round_trip = 64 * kib;
  const std::size_t size = GENERATE(16 * mib, 48 * mib, 96 * mib, 256 * mib);
  CAPTURE(size);
  one_cache c(0, 32 * mib, size);
  std::mt19937_64 random(1);
  for (std::size_t i = 0; i < reads; ++i) c.get(random() % (size / 8) * 8);
  const std::size_t cost = c.sent().round_trips + c.sent().bytes_got / bytes_in_a_round_trip;
  CHECK(cost < (size < 32 * mib ? reads / 8 : reads * 11 / 10));
}

TEST_CASE("a lone miss fetches one sub-block") {
  one_cache c(0, default_size);
  c.get(mib + 24);
  CHECK(c.sent().bytes_got == kib);
}

TEST_CASE("a tree walk is mostly read ahead") {
  constexpr int depth = 18;
  one_cache c(0, default_size);
  walk_tree(c, 0, depth, GENERATE(true, false));
  CHECK(c.sent().round_trips < 64);
  CHECK(c.sent().bytes_got < 8 * mib);
}

TEST_CASE("accesses before one complete share a round trip, and a prefetch leaves no miss") {
  one_cache c;
  c.write(mib - 8, 4, 1);
  rma::bytes values(100 * kib);
  CHECK(c.cache.borrow(c.at(0, 16 * kib), access::read) != nullptr);
  CHECK(c.cache.borrow(c.at(mib - 16 * kib, 16 * kib), access::read_write) != nullptr);
  c.cache.read(c.at(2 * mib + 1, values.size()), values.data());
  c.cache.prefetch(c.at(4 * mib, mib));
  c.cache.complete();
  CHECK(c.sent().round_trips == 1);
  CHECK_FALSE(c.ranks.network().idle());
  c.read(4 * mib, mib);
  CHECK(c.cache.counts().misses == 3);
}

TEST_CASE("a prefetch takes no more than half of the cache") {
  one_cache c;
  c.cache.prefetch(c.at(0, 32 * mib));
  CHECK(c.sent().bytes_got == 4 * mib);
}

TEST_CASE("what a rank wrote is not fetched") {
  one_cache c;
  for (std::size_t offset = 0; offset < 3000; offset += 12) c.write(offset, 12, 1);
  CHECK(c.read(0, 3000) == filled(3000, 1));
  CHECK(c.is_resident(0, 2 * kib));
  CHECK(c.sent().gets == 0);
}

TEST_CASE("a long write goes home early, in large plain puts, without waiting") {
  constexpr std::size_t size = 16 * mib;
  one_cache c(0, default_size);
  for (std::size_t offset = 0; offset < size; offset += 4 * kib) c.write(offset, 4 * kib, 1);
  CHECK(c.sent().bytes_put >= size - c.shape.max_dirty_bytes());
  CHECK(c.sent().round_trips == 0);
  c.cache.release();
  CHECK(c.sent().bytes_put == size);
  CHECK(c.sent().puts < size / (128 * kib));
  CHECK(c.sent().masked_puts == 0);
  CHECK(c.home(0, size) == filled(size, 1));
}

TEST_CASE("a release with nothing to publish does not wait, even for read-ahead") {
  one_cache c;
  c.cache.prefetch(c.at(0, mib));
  c.cache.release();
  CHECK(c.sent().round_trips == 0);
}

TEST_CASE("many small transfers wait rarely") {
  constexpr std::size_t count = 5000;
  one_cache c(0, 8 * mib, 32 * mib, cache::policy::write_through);
  rma::bytes values = filled(count, 0);
  for (std::size_t i = 0; i < count; ++i) c.write(2 * i, 1, 1);
  for (std::size_t i = 0; i < count; ++i) c.cache.get_nb(c.at(2 * i, 1), &values[i]);
  c.cache.flush();
  CHECK(values == filled(count, 1));
  CHECK(c.sent().round_trips < 16);
}

TEST_CASE("slots that an acquire emptied are used before untouched ones, and frozen ones stay") {
  one_cache c;
  const std::size_t block = c.shape.block_size();
  c.cache.freeze(1, c.at(0, block));
  c.read(0, 8);
  for (std::size_t i = 1; i < 200; ++i) {
    c.read(i * block, 8);
    CHECK(c.cache.peek(c.at(i * block, 8)).data.data() == c.cache.memory().data() + block);
    c.cache.acquire();
  }
  c.read(0, 8);
  CHECK(c.cache.counts().hits == 1);
  CHECK(c.cache.counts().evictions == 0);
}

}  // namespace tern::testing
