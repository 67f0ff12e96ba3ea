#include "sort_keys.hpp"

#include <algorithm>
#include <functional>
#include <random>
#include <tern/tern.hpp>
#include <vector>

namespace sort_keys {
namespace {

/// Each block has a generator of its own, so blocks can be made in any order.
constexpr std::size_t block_size = 16384;

std::size_t blocks_in(std::size_t count) { return (count + block_size - 1) / block_size; }

/// A block, and up to `overlap` keys of the next.
auto block_of(auto keys, std::size_t block, std::size_t overlap = 0) {
  const auto rest = keys.subspan(block * block_size);
  return rest.first(std::min(rest.size(), block_size + overlap));
}

void generate_block(std::span<int> keys, std::size_t block) {
  std::mt19937 engine(block);
  for (int& key : keys) key = static_cast<int>(engine() >> 1);
}

struct findings {
  std::uint64_t keys = 0;
  std::uint64_t checksum = 0;
  std::uint64_t out_of_order = 0;

  findings operator+(const findings& other) const {
    return {keys + other.keys, checksum + other.checksum, out_of_order + other.out_of_order};
  }

  /// The checksum is cut to the 53 bits that any JSON reader keeps.
  [[nodiscard]] harness::result as_result() const {
    return {{"keys", keys}, {"checksum", checksum % (std::uint64_t{1} << 53)}, {"out_of_order", out_of_order}};
  }
};

/// A key past the block only serves as the neighbour of the block's last.
findings inspect_block(std::span<const int> keys) {
  findings found;
  for (const std::uint64_t key : block_of(keys, 0)) found = found + findings{1, key * (key + 1)};
  for (std::size_t i = 1; i < keys.size(); ++i) found.out_of_order += keys[i - 1] > keys[i] ? 1 : 0;
  return found;
}

}  // namespace

void generate(std::span<int> keys) {
  for (std::size_t block = 0; block < blocks_in(keys.size()); ++block) generate_block(block_of(keys, block), block);
}

void generate(tern::global_span<int> keys) {
  tern::parallel_for(0, blocks_in(keys.size()), [=](std::size_t block) {
    generate_block(tern::checkout(block_of(keys, block), tern::write).span(), block);
  });
}

harness::result inspect(std::span<const int> keys) {
  findings total;
  for (std::size_t block = 0; block < blocks_in(keys.size()); ++block) {
    total = total + inspect_block(block_of(keys, block, 1));
  }
  return total.as_result();
}

harness::result inspect(tern::global_span<const int> keys) {
  const auto one_block = [=](std::size_t block) {
    return inspect_block(tern::checkout(block_of(keys, block, 1), tern::read).span());
  };
  return tern::parallel_reduce(0, blocks_in(keys.size()), findings{}, one_block, std::plus()).as_result();
}

harness::result when_sorted(std::size_t count) {
  findings total;
  std::vector<int> keys;
  for (std::size_t block = 0; block < blocks_in(count); ++block) {
    keys.resize(std::min(block_size, count - block * block_size));
    generate_block(keys, block);
    total = total + inspect_block(keys);
  }
  total.out_of_order = 0;
  return total.as_result();
}

}  // namespace sort_keys
