#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cache/types.hpp"
#include "rma/bit_runs.hpp"
#include "rma/os.hpp"

namespace tern::cache {

/// A bit for each sub-block of a block.
using sub_mask = std::uint64_t;
inline constexpr std::size_t subs_per_block = 64;

/// Bits [first, end) of a word, where first < end <= 64.
constexpr std::uint64_t bits_between(std::size_t first, std::size_t end) {
  return (~std::uint64_t{0} << first) & (~std::uint64_t{0} >> (64 - end));
}

/// All bits from the lowest to the highest of `subs`, which is not 0.
constexpr sub_mask hull(sub_mask subs) { return bits_between(std::countr_zero(subs), 64 - std::countl_zero(subs)); }

/// Calls `f` with each run of adjacent sub-blocks.
template <class F>
void for_each_sub_run(sub_mask subs, F f) {
  rma::for_each_run({&subs, 1}, subs_per_block,
                    [&](std::size_t first, std::size_t count) { f(bits_between(first, first + count)); });
}

/// Bytes [begin, end), counted from the start of a block.
struct byte_range {
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] byte_range within(byte_range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const byte_range&) const = default;
};

/// The part of an extent that lies in one block.
struct piece {
  const rma::segment* segment;
  std::size_t block;  ///< The block's offset in the segment.
  byte_range bytes;
};

/// How a cache of a given size cuts up memory, and the limits that follow from that size.
///
/// A *block* is an aligned part of a segment, a *slot* is the local memory that holds one, and a *sub-block* is a 64th
/// of either. A block is whole pages, so a sub-block is whole words of a mask that has a bit for each byte.
class geometry {
 public:
  static constexpr std::size_t max_block_size = std::size_t{64} << 10;

  explicit geometry(std::size_t cache_size)
      : block_size_(std::clamp(std::bit_floor(cache_size / 64), os::page_size, max_block_size)),
        slot_count_(cache_size / block_size_),
        sub_shift_(std::countr_zero(block_size_ / subs_per_block)) {}

  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] std::size_t sub_size() const { return std::size_t{1} << sub_shift_; }
  [[nodiscard]] std::size_t slot_count() const { return slot_count_; }
  [[nodiscard]] std::size_t capacity() const { return slot_count_ * block_size_; }

  /// Half of the slots can always be evicted.
  [[nodiscard]] std::size_t max_lent_slots() const { return slot_count_ / 2; }
  /// Bounds the memory for byte masks, and the number of puts in a release.
  [[nodiscard]] std::size_t max_dirty_slots() const { return std::min<std::size_t>(slot_count_ / 2, 1024); }
  /// Bounds the bytes in a release.
  [[nodiscard]] std::size_t max_dirty_bytes() const { return std::min(capacity() / 4, std::size_t{2} << 20); }
  /// Larger reads and writes bypass the cache.
  [[nodiscard]] std::size_t max_cached_copy() const { return capacity() / 4; }
  [[nodiscard]] std::size_t max_prefetch() const { return capacity() / 2; }
  /// A stream is at most two batches ahead, so eight streams fill at most half of all but a tiny cache.
  [[nodiscard]] std::size_t max_batch() const {
    return std::clamp(std::bit_floor(capacity() / 32), block_size_, std::size_t{512} << 10);
  }

  [[nodiscard]] std::size_t sub_of(std::size_t byte) const { return byte >> sub_shift_; }
  /// The sub-blocks that `bytes`, which is not empty, touches.
  [[nodiscard]] sub_mask touched_by(byte_range bytes) const {
    return bits_between(sub_of(bytes.begin), sub_of(bytes.end - 1) + 1);
  }
  /// The sub-blocks that lie wholly in `bytes`.
  [[nodiscard]] sub_mask filled_by(byte_range bytes) const {
    const std::size_t first = sub_of(bytes.begin + sub_size() - 1);
    const std::size_t end = sub_of(bytes.end);
    return first < end ? bits_between(first, end) : 0;
  }
  /// The bytes from the lowest to the highest of `subs`, which is not 0.
  [[nodiscard]] byte_range bytes_of(sub_mask subs) const {
    return {static_cast<std::size_t>(std::countr_zero(subs)) << sub_shift_,
            static_cast<std::size_t>(64 - std::countl_zero(subs)) << sub_shift_};
  }
  [[nodiscard]] std::size_t size_of(sub_mask subs) const { return std::popcount(subs) * sub_size(); }

  [[nodiscard]] std::size_t block_of(std::size_t offset) const { return offset & ~(block_size_ - 1); }
  /// The part of `where` in the block at offset `block`, which it must overlap.
  [[nodiscard]] piece piece_in(extent where, std::size_t block) const {
    return {where.segment,
            block,
            {std::max(where.offset, block) - block, std::min(where.offset + where.size - block, block_size_)}};
  }
  [[nodiscard]] piece first_piece(extent where) const { return piece_in(where, block_of(where.offset)); }

  /// Calls `f` with each piece of `where`, in order.
  template <class F>
  void for_each_piece(extent where, F f) const {
    if (where.size == 0) return;
    for (std::size_t block = block_of(where.offset); block < where.offset + where.size; block += block_size_) {
      f(piece_in(where, block));
    }
  }

 private:
  std::size_t block_size_;
  std::size_t slot_count_;
  int sub_shift_;
};

}  // namespace tern::cache
