#include <algorithm>
#include <catch2/catch.hpp>
#include <deque>
#include <random>

#include "job.hpp"
#include "rma/bit_runs.hpp"

namespace tern::rma::test {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t sizes[] = {0, 1, 7, 8, 100, 4096, 8193, 65536, 262144, 263169, mebibyte + 3};

/// Runs of set and clear bits in turn, each of 1 to `longest` bits. The bits past `bits` are set, and must be ignored.
std::vector<std::uint64_t> random_mask(std::mt19937_64& random, std::size_t bits, std::size_t longest) {
  std::vector<std::uint64_t> mask(words_for(bits), ~std::uint64_t{0});
  for (std::size_t i = random() % longest; i < bits; i += 1 + random() % longest) {
    for (const auto end = std::min(bits, i + 1 + random() % longest); i < end; ++i) mask[i / 64] ^= 1ULL << i % 64;
  }
  return mask;
}

void apply(const bytes& data, std::span<const std::uint64_t> mask, bytes& model, std::size_t offset) {
  for (std::size_t i = 0; i < data.size(); ++i) {
    if ((mask[i / 64] >> i % 64 & 1) != 0) model[offset + i] = data[i];
  }
}

}  // namespace

TEST_CASE("gets and puts of every size") {
  job& j = *job::current;
  const arena memory(j, GENERATE(reach::window, reach::exposure), 2 * mebibyte);
  for (int owner = 0; owner < j.size; ++owner) {
    const bytes expected = noise(owner, 2 * mebibyte);
    for (const std::size_t size : sizes) CHECK(same(memory.read(owner, 13, size), {&expected[13], size}));
  }

  bytes model = noise(j.rank, 2 * mebibyte);
  for (const std::size_t size : sizes) {
    CAPTURE(size);
    j.barrier();
    bytes data = noise(size + j.next, size);
    j.net->put_nb(data, memory.at(j.next), 5);
    j.net->flush(j.next);
    std::ranges::fill(data, std::byte{0});
    j.barrier();
    std::ranges::copy(noise(size + j.rank, size), &model[5]);
    CHECK(same(memory.local(), model));
  }
}

TEST_CASE("tickets grow and can be awaited in any order, again and again") {
  job& j = *job::current;
  constexpr std::size_t count = 1000;
  constexpr std::size_t size = 512;
  const arena memory(j, GENERATE(reach::window, reach::exposure), count * size);
  std::vector<bytes> expected;
  expected.reserve(j.size);
  for (int owner = 0; owner < j.size; ++owner) expected.push_back(noise(owner, count * size));

  os::mapping buffer(count * size);
  const auto registered = j.net->register_buffer(buffer.bytes());
  CHECK(registered->key().empty());
  const auto slot = [&](std::size_t i) { return buffer.bytes().subspan(i * size, size); };
  std::vector<std::pair<ticket, std::size_t>> gets;
  for (std::size_t i = 0; i < count; ++i) {
    const ticket issued = j.net->get_nb(memory.at(static_cast<int>(i % j.size)), i * size, slot(i));
    CHECK(issued > (gets.empty() ? 0 : gets.back().first));
    gets.emplace_back(issued, i);
  }
  j.net->wait(0);
  std::shuffle(gets.begin(), gets.end(), std::mt19937(j.rank));
  for (const auto& [issued, i] : gets) {
    j.net->wait(issued);
    CHECK(same(slot(i), {&expected[i % j.size][i * size], size}));
    j.net->wait(gets.front().first);
  }
}

TEST_CASE("ranks write interleaved bytes with masked puts") {
  job& j = *job::current;
  constexpr std::size_t size = mebibyte + 8192;
  const arena memory(j, GENERATE(reach::window, reach::exposure), size);
  const std::size_t stride = j.size + 1;
  bytes model = noise(0, size);
  for (int writer = 0; writer < j.size; ++writer) {
    std::vector<std::uint64_t> mask(words_for(size));
    for (std::size_t i = writer; i < size; i += stride) mask[i / 64] |= 1ULL << i % 64;
    const bytes data = noise(100 + writer, size);
    apply(data, mask, model, 0);
    if (writer != j.rank) continue;
    j.net->put_masked_nb(data, mask, memory.at(0), 0);
    std::ranges::fill(mask, 0);
    j.net->flush(0);
  }
  j.barrier();
  CHECK(same(memory.read(0, 0, size), model));
}

// Each rank has lanes of its own in every rank's memory, and starts one operation a lane between flushes.
TEST_CASE("random operations match a plain model") {
  job& j = *job::current;
  constexpr std::size_t lane_size = 160 << 10;
  constexpr std::size_t lanes = 3;
  const std::size_t size = j.size * lanes * lane_size;
  const arena fixed(j, reach::window, size);
  const arena dynamic(j, reach::exposure, size);
  struct target {
    const arena* memory;
    int rank;
    bytes model;
  };
  std::vector<target> targets;
  for (int owner = 0; owner < j.size; ++owner) {
    for (const arena* memory : {&fixed, &dynamic}) targets.push_back({memory, owner, noise(owner, size)});
  }

  std::mt19937_64 random(Catch::rngSeed() * j.size + j.rank);
  const auto up_to_any_scale = [&](std::size_t limit) { return random() % ((limit >> random() % 16) + 1); };
  const std::size_t mine = j.rank * lanes * lane_size;
  for (int round = 0; round < 40; ++round) {
    CAPTURE(round);
    std::deque<bytes> buffers;
    std::vector<std::pair<const bytes*, std::span<const std::byte>>> reads;
    for (auto& [memory, owner, model] : targets) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        bytes& data = buffers.emplace_back(noise(random(), up_to_any_scale(lane_size)));
        const std::size_t offset = mine + lane * lane_size + random() % (lane_size - data.size() + 1);
        if (const auto choice = random() % 3; choice == 0) {
          j.net->get_nb(memory->at(owner), offset, data);
          reads.emplace_back(&data, std::span(model).subspan(offset, data.size()));
        } else if (choice == 1) {
          j.net->put_nb(data, memory->at(owner), offset);
          std::ranges::copy(data, model.data() + offset);
        } else {
          const auto mask = random_mask(random, data.size(), 1 + up_to_any_scale(lane_size));
          j.net->put_masked_nb(data, mask, memory->at(owner), offset);
          apply(data, mask, model, offset);
        }
      }
    }
    if (random() % 2 == 0) {
      j.net->flush_all();
    } else {
      for (int owner = 0; owner < j.size; ++owner) j.net->flush(owner);
    }
    for (const auto& [seen, expected] : reads) CHECK(same(*seen, expected));
  }
  for (const auto& [memory, owner, model] : targets) {
    CHECK(same(memory->read(owner, mine, lanes * lane_size), {&model[mine], lanes * lane_size}));
  }
}

}  // namespace tern::rma::test
