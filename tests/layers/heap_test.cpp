#include <catch2/catch.hpp>
#include <numeric>
#include <random>

#include "src/heap/arrays.hpp"
#include "src/heap/small_objects.hpp"

namespace {

using namespace tern;

/// Live ranges, which must not overlap.
struct ledger {
  bool add(std::uint64_t begin, std::uint64_t size) {
    const auto after = live.lower_bound(begin);
    if (after != live.end() && after->first < begin + size) return false;
    if (after != live.begin() && std::prev(after)->first + std::prev(after)->second > begin) return false;
    return live.emplace(begin, size).second;
  }
  std::pair<std::uint64_t, std::uint64_t> remove_any(std::mt19937_64& random) {
    const auto node = live.extract(std::next(live.begin(), static_cast<long>(random() % live.size())));
    return {node.key(), node.mapped()};
  }

  std::map<std::uint64_t, std::uint64_t> live;
};

}  // namespace

TEST_CASE("extents never overlap, keep their alignment, and merge back into one") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  heap::extents extents;
  extents.add(7, 20'000);
  ledger book;
  int refused = 0;
  for (int step = 0; step < 5000; ++step) {
    const std::uint64_t size = 1 + random() % 400;
    const std::uint64_t alignment = 1 << random() % 6;
    if (random() % 5 < 2 && !book.live.empty()) {
      const auto [begin, length] = book.remove_any(random);
      REQUIRE((!extents.give_back(begin, length + 1) && extents.give_back(begin, length) &&
               !extents.give_back(begin, length)));
    } else if (const auto begin = extents.take(size, alignment)) {
      REQUIRE((*begin % alignment == 0 && *begin >= 7 && *begin + size <= 20'007 && book.add(*begin, size)));
    } else {
      ++refused;
    }
  }
  for (const auto& [begin, size] : book.live) extents.give_back(begin, size);
  CHECK(refused > 0);
  CHECK(extents.free_ranges() == std::map<std::uint64_t, std::uint64_t>{{7, 20'000}});
}

TEST_CASE("small objects never overlap, are aligned as their sizes are, and give every chunk back") {
  constexpr std::size_t chunk_size = heap::small_objects::chunk_size;
  std::mt19937_64 random(GENERATE(1, 2));
  const os::mapping memory(4096 * chunk_size);
  heap::small_objects objects(3);
  std::size_t taken = 0;
  std::size_t returned = 0;
  ledger book;
  const auto free_any = [&] {
    const auto [at, size] = book.remove_any(random);
    returned += objects.deallocate(at, size) != 0 ? 1 : 0;
  };
  for (int step = 0; step < 6000; ++step) {
    const std::size_t size = 1 + random() % (step % 2 == 0 ? 40 : detail::small_object_limit);
    heap::address at = objects.allocate(size);
    if (at == 0) {
      objects.add_chunk(size, heap::address_of(heap::segment_id(3, 1), taken * chunk_size),
                        memory.data() + taken * chunk_size);
      ++taken;
      at = objects.allocate(size);
    }
    REQUIRE((objects.is_own(at) && at % (size & -size) == 0 && book.add(at, size)));
    std::memset(memory.data() + heap::offset_of(at), 0xff, size);
    if (random() % 3 == 0) free_any();
  }
  while (!book.live.empty()) free_any();
  CHECK(returned > 0);
  CHECK(returned + objects.take_empty_chunks().size() == taken);
}

TEST_CASE("the runs of a distributed array tile each rank's share exactly") {
  const int ranks = GENERATE(2, 3, 5);
  const std::size_t size = GENERATE(1, 12, 97, 120);
  const std::size_t block = GENERATE(1, 12, 40);
  const std::vector<heap::segment> homes(ranks);
  heap::layout array{{size, ranks, block}, {}};
  for (const heap::segment& home : homes) array.parts.push_back({&home, 0});

  std::vector<std::size_t> filled(ranks);
  heap::directory::for_each_run(array, heap::address_of(heap::first_array), size,
                                [&](const heap::run& run, std::size_t before) {
                                  const auto owner = static_cast<std::size_t>(run.home - homes.data());
                                  REQUIRE((owner == before / block % ranks && run.offset == filled[owner]));
                                  filled[owner] += run.size;
                                });
  for (int rank = 0; rank < ranks; ++rank) CHECK(filled[rank] == array.share_of(rank));
}

TEST_CASE("a fill repeats its element to the last byte") {
  const std::size_t element_size = GENERATE(1, 12, 20'000);
  const std::size_t count = GENERATE(1, 2, 1501);
  std::vector<unsigned char> element(element_size);
  std::iota(element.begin(), element.end(), 1);
  std::vector<unsigned char> expected;
  for (std::size_t i = 0; i < count; ++i) expected.insert(expected.end(), element.begin(), element.end());
  std::vector<unsigned char> filled(expected.size());
  heap::fill(std::as_writable_bytes(std::span(filled)), std::as_bytes(std::span(element)));
  CHECK((filled == expected));
}
