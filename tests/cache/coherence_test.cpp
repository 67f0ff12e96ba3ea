#include <catch2/catch.hpp>
#include <stdexcept>
#include <thread>

#include "one_cache.hpp"

namespace tern::testing {
namespace {

constexpr std::size_t sub = kib;
constexpr std::size_t block = 64 * kib;

/// Runs the test once for each of several orders of the network.
std::uint64_t any_seed() { return GENERATE(range(0, 8)); }

rma::bytes contents(const std::byte* loan, std::size_t size) { return {loan, loan + size}; }

}  // namespace

TEST_CASE("a write reaches home at a release, and another rank's is seen after an acquire") {
  one_cache c(any_seed());
  CHECK(c.read(0, 8) == filled(8, 0));
  c.write(8, 8, 1);
  c.set_home(0, 8, 2);
  CHECK(c.read(0, 8) == filled(8, 0));
  CHECK(c.home(8, 8) == filled(8, 0));
  c.cache.release();
  CHECK(c.home(8, 8) == filled(8, 1));
  CHECK(c.is_resident(0, 16));
  c.cache.acquire();
  CHECK_FALSE(c.is_resident(0, 8));
  CHECK(c.read(0, 8) == filled(8, 2));
}

TEST_CASE("two ranks write alternate bytes of one block, each in one put") {
  cluster ranks(3, block, 8 * mib, cache::policy::write_back, any_seed());
  rma::bytes expected(4 * sub);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const int rank = static_cast<int>(i % 2);
    expected[i] = static_cast<std::byte>(1 + rank);
    ranks.cache_of(rank).write(&expected[i], ranks.extent_of(rank, 2, i, 1));
  }
  for (const int rank : {0, 1}) {
    ranks.cache_of(rank).release();
    CHECK(ranks.network().traffic_of(rank).puts == 1);
  }
  CHECK(contents(ranks.home_of(2), expected.size()) == expected);
}

TEST_CASE("a refill skips dirty bytes, even if they go home while it is in flight") {
  one_cache c(any_seed());
  c.write(8, 8, 1);
  c.set_home(0, 8, 2);
  c.cache.acquire();
  rma::bytes values(8);
  c.cache.read(c.at(0, 8), values.data());
  c.cache.release();
  c.cache.complete();
  CHECK(values == filled(8, 2));
  CHECK(c.read(8, 8) == filled(8, 1));
}

TEST_CASE("a refill leaves open loans alone") {
  one_cache c(any_seed());
  const access mode = GENERATE(access::read, access::read_write, access::write);
  c.set_home(8, 8, 1);
  std::byte* loan = c.cache.borrow(c.at(8, 8), mode);
  c.cache.complete();
  const int value = mode == access::read ? 1 : 3;
  if (mode != access::read) std::fill_n(loan, 8, std::byte{3});
  c.cache.release();
  c.set_home(0, 8, 2);
  c.cache.acquire();
  rma::bytes values(8);
  c.cache.read(c.at(0, 8), values.data());
  CHECK(contents(loan, 8) == filled(8, value));
  c.cache.complete();
  CHECK(contents(loan, 8) == filled(8, value));
  CHECK(values == filled(8, 2));
  c.cache.give_back(c.at(8, 8), mode, true);
  c.cache.release();
  CHECK(c.home(8, 8) == filled(8, value));
}

TEST_CASE("read-ahead in flight does not undo a write or a writable loan") {
  one_cache c(any_seed());
  c.cache.prefetch(c.at(0, 2 * block));
  c.write(100, 8, 1);
  std::fill_n(c.cache.borrow(c.at(block + 100, 8), access::write), 8, std::byte{2});
  c.cache.flush();
  c.cache.give_back(c.at(block + 100, 8), access::write, true);
  CHECK(c.read(100, 8) == filled(8, 1));
  CHECK(c.read(block + 100, 8) == filled(8, 2));
}

TEST_CASE("a fetch that was issued before an acquire is void after it") {
  one_cache c(any_seed());
  c.cache.prefetch(c.at(0, sub));
  c.ranks.network().at(0).flush_all();
  c.set_home(0, 8, 1);
  c.cache.acquire();
  CHECK(c.read(0, 8) == filled(8, 1));
}

TEST_CASE("a put is flushed before an overlapping get or put") {
  one_cache c(any_seed(), 8 * mib, 32 * mib, cache::policy::write_through);
  for (int value = 1; value <= 20; ++value) c.write(0, 100, value);
  c.cache.acquire();
  CHECK(c.read(0, 100) == filled(100, 20));
}

TEST_CASE("bytes that go home early from under a loan are flushed before the loan's own") {
  one_cache c(any_seed());
  c.write(0, 8, 1);
  std::byte* loan = c.cache.borrow(c.at(0, 8), access::write);
  c.write(mib, c.shape.max_dirty_bytes(), 3);
  REQUIRE(c.sent().puts > 0);
  std::fill_n(loan, 8, std::byte{2});
  c.cache.give_back(c.at(0, 8), access::write, true);
  c.cache.release();
  CHECK(c.sent().round_trips == 2);
  CHECK(c.home(0, 8) == filled(8, 2));
}

TEST_CASE("a writable loan waits for the put that reads its bytes") {
  one_cache c(any_seed(), 8 * mib, 32 * mib, cache::policy::write_through);
  c.write(0, sub, 1);
  REQUIRE(c.cache.borrow(c.at(0, 8), GENERATE(access::read_write, access::write)) != nullptr);
  CHECK(c.ranks.network().idle());
}

TEST_CASE("a loan given back before its bytes have come does not send rubbish home") {
  one_cache c(any_seed());
  c.set_home(0, 8, 1);
  REQUIRE(c.cache.borrow(c.at(0, 8), access::read_write) != nullptr);
  c.cache.give_back(c.at(0, 8), access::read_write, true);
  c.cache.release();
  CHECK(c.home(0, 8) == filled(8, 1));
}

TEST_CASE("a loan given back unwritten leaves no trace") {
  one_cache c(any_seed());
  c.set_home(0, 8, 1);
  std::byte* loan = c.cache.borrow(c.at(0, 8), access::read_write);
  c.cache.complete();
  std::fill_n(loan, 8, std::byte{2});
  c.cache.give_back(c.at(0, 8), access::read_write, false);
  c.cache.release();
  CHECK(c.sent().puts == 0);
  CHECK(c.read(0, 8) == filled(8, 1));
}

TEST_CASE("a read gives the bytes of the moment it was called") {
  one_cache c(any_seed());
  const std::size_t size = GENERATE(std::size_t{8}, 3 * mib);
  rma::bytes values(size);
  c.cache.read(c.at(0, size), values.data());
  c.write(0, 8, 1);
  c.cache.release();
  c.cache.complete();
  CHECK(contents(values.data(), 8) == filled(8, 0));
}

TEST_CASE("discard drops dirty and cached bytes, and spares their neighbours") {
  one_cache c(any_seed());
  c.read(0, sub);
  c.write(0, 24, 1);
  c.cache.discard(c.at(8, 8));
  c.set_home(8, 8, 2);
  c.cache.release();
  CHECK(c.home(0, 8) == filled(8, 1));
  CHECK(c.home(16, 8) == filled(8, 1));
  CHECK(c.read(8, 8) == filled(8, 2));
}

TEST_CASE("discard drains puts") {
  one_cache c(any_seed(), 8 * mib, 32 * mib, cache::policy::write_through);
  c.write(0, 8, 1);
  c.cache.discard(c.at(0, 8));
  CHECK(c.ranks.network().idle());
}

TEST_CASE("bulk copies are coherent with dirty and cached bytes") {
  one_cache c(any_seed());
  c.read(0, 2 * sub);
  c.write(0, 16, 1);
  rma::bytes before(16);
  const rma::bytes values = filled(sub, 2);
  c.cache.get_nb(c.at(0, 16), before.data());
  c.write(8, 4, 3);
  c.cache.put_nb(values.data(), c.at(8, sub));
  CHECK(c.read(8, sub) == values);
  c.cache.flush();
  CHECK(before == filled(16, 1));
  c.cache.release();
  CHECK(c.home(0, 8) == filled(8, 1));
  CHECK(c.home(8, sub) == values);
}

TEST_CASE("a release completes bulk puts") {
  one_cache c(any_seed());
  const rma::bytes values = filled(sub, 1);
  c.cache.put_nb(values.data(), c.at(0, sub));
  c.cache.release();
  CHECK(c.home(0, sub) == values);
}

TEST_CASE("frozen bytes survive acquires") {
  one_cache c;
  const auto survives = [&](std::size_t offset) {
    c.cache.acquire();
    const auto misses = c.cache.counts().misses;
    c.read(offset, 8);
    return c.cache.counts().misses == misses;
  };

  SECTION("until every extent over them is thawed") {
    c.cache.freeze(1, c.at(0, block));
    c.cache.freeze(2, c.at(0, sub));
    c.read(0, 8);
    CHECK(survives(0));
    CHECK(c.is_resident(0, 8));
    c.cache.thaw(1);
    CHECK(survives(0));
    c.cache.thaw(2);
    CHECK_FALSE(survives(0));
  }
  SECTION("unless they were cached before the freeze") {
    c.read(0, 8);
    c.set_home(0, 8, 1);
    c.cache.freeze(1, c.at(0, block));
    CHECK_FALSE(survives(0));
    CHECK(survives(0));
    CHECK(c.read(0, 8) == filled(8, 1));
  }
  SECTION("unless they were cached under an earlier freeze") {
    c.cache.freeze(1, c.at(0, block));
    c.read(0, 8);
    c.cache.thaw(1);
    c.cache.freeze(2, c.at(0, block));
    CHECK_FALSE(survives(0));
  }
  SECTION("but not the rest of a sub-block that they share") {
    c.cache.freeze(1, c.at(8, 2 * sub));
    c.read(0, 3 * sub);
    CHECK(survives(sub));
    CHECK_FALSE(survives(0));
    CHECK_FALSE(survives(2 * sub + 8));
  }
  SECTION("but not a discard") {
    c.cache.freeze(1, c.at(0, block));
    c.read(0, 8);
    c.cache.discard(c.at(0, 8));
    CHECK_FALSE(survives(0));
  }
}

TEST_CASE("another thread may release and freeze while the worker peeks and writes into a loan") {
  one_cache c(any_seed());
  c.read(0, sub);
  c.write(0, 8, 1);
  std::byte* loan = c.cache.borrow(c.at(8, 8), access::read_write);
  c.cache.complete();
  std::jthread helper([&] {
    c.cache.release();
    c.cache.freeze(1, c.at(block, block));
    c.cache.thaw(1);
  });
  std::fill_n(loan, 8, std::byte{2});
  CHECK(c.is_resident(0, sub));
  helper.join();
  CHECK(c.home(0, 8) == filled(8, 1));
  CHECK(c.home(8, 8) == filled(8, 0));
  c.cache.give_back(c.at(8, 8), access::read_write, true);
  c.cache.release();
  CHECK(c.home(8, 8) == filled(8, 2));
}

TEST_CASE("copies of any size work while all that can be lent is lent") {
  one_cache c(any_seed(), cache::block_cache::min_size);
  const std::size_t stride = c.shape.block_size();
  std::vector<std::byte*> loans;
  while (std::byte* loan = c.cache.borrow(c.at(loans.size() * stride, 8), access::write)) {
    loans.push_back(std::fill_n(loan, 8, std::byte{9}) - 8);
  }
  CHECK(loans.size() == c.shape.max_lent_slots());
  for (const std::size_t size : {std::size_t{1}, 15 * kib, mib}) {
    for (std::size_t i = 1; i <= 4; ++i) c.write(i * mib + 3, size, static_cast<int>(i + size % 7));
    for (std::size_t i = 1; i <= 4; ++i)
      CHECK(c.read(i * mib + 3, size) == filled(size, static_cast<int>(i + size % 7)));
  }
  CHECK(c.cache.counts().evictions > 0);
  for (std::size_t i = 0; i < loans.size(); ++i) {
    c.cache.give_back(c.at(i * stride, 8), access::write, true);
    c.cache.release();
    CHECK(c.home(i * stride, 8) == filled(8, 9));
  }
}

TEST_CASE("offsets reach 2^44, and a huge discard does not walk its extent") {
  constexpr std::size_t size = std::size_t{1} << 44;
  simulated_network network(1, 0);
  const os::mapping home(size);
  const auto window = network.at(0).create_window(home.bytes());
  const rma::segment* segment = &window->at(0);
  cache::block_cache cache(network.at(0), cache::block_cache::min_size, cache::policy::write_back);
  const std::byte one{1};
  for (const std::size_t offset : {std::size_t{0}, size / 2, size - 1}) cache.write(&one, {segment, offset, 1});
  cache.discard({segment, 1, size - 2});
  cache.release();
  CHECK(home.data()[0] == one);
  CHECK(home.data()[size / 2] == std::byte{0});
  CHECK(home.data()[size - 1] == one);
}

TEST_CASE("misuse of the cache is reported") {
  one_cache c;
  CHECK_THROWS_AS(c.cache.give_back(c.at(0, 8), access::read, false), std::logic_error);
  CHECK_THROWS_AS(cache::block_cache(c.ranks.network().at(0), 4 * kib, cache::policy::write_back),
                  std::invalid_argument);
}

}  // namespace tern::testing
