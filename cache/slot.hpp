#pragma once

#include <algorithm>
#include <array>
#include <boost/container/static_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <cstdint>

#include "cache/byte_mask.hpp"
#include "cache/geometry.hpp"

namespace tern::cache {

struct fetch;

template <class Tag>
using slot_hook = boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                                   boost::intrusive::link_mode<boost::intrusive::normal_link>>;

/// The local copy of one block.
///
/// - A byte is current if it is dirty, or lent, or its sub-block is in `valid & ~pending` and `epoch` is the cache's.
/// - A sub-block joins `valid` when its fetch is issued, not when it lands. So whatever invalidates it in between, an
///   acquire above all, also voids the fetch.
/// - `pending` is the disjoint union of the sub-blocks of `fetches`.
/// - `dirty` is the sub-blocks with a bit in `dirty_bytes`, and `dirty_bytes` exists exactly if `dirty != 0`.
/// - No fetch writes to a byte that is dirty, or that was lent before it was issued.
///
/// `peek` reads the first group of members without a lock, so only the worker writes them.
struct slot : slot_hook<struct by_use>, slot_hook<struct by_write> {
  static constexpr std::size_t max_loans = 32;

  explicit slot(std::byte* memory) : data(memory) {}

  [[nodiscard]] sub_mask readable() const { return valid & ~pending; }
  [[nodiscard]] extent remote(byte_range bytes) const { return {segment, block + bytes.begin, bytes.size()}; }
  /// `bytes`, which begins inside the segment, without what lies past its end.
  [[nodiscard]] byte_range clip(byte_range bytes) const { return bytes.within({0, segment->size() - block}); }
  /// Whether there was such a loan.
  [[nodiscard]] bool end_loan(byte_range bytes) {
    const auto loan = std::find(loans.rbegin(), loans.rend(), bytes);
    if (loan == loans.rend()) return false;
    *loan = loans.back();
    loans.pop_back();
    return true;
  }

  const rma::segment* segment = nullptr;
  std::size_t block = 0;
  slot* next_in_bucket = nullptr;
  std::uint64_t epoch = 0;
  sub_mask valid = 0;
  sub_mask pending = 0;
  std::byte* data;

  sub_mask dirty = 0;
  byte_mask dirty_bytes;
  std::size_t dirty_weight = 0;  ///< Bytes written since it was clean, repeats included, up to a block's size.
  fetch* fetches = nullptr;
  boost::container::static_vector<byte_range, max_loans> loans;
  std::array<std::uint64_t, subs_per_block> fetched_at{};  ///< By the clock of the `frozen_set`.
};

template <class Tag>
using slot_list = boost::intrusive::list<slot, boost::intrusive::base_hook<slot_hook<Tag>>>;

/// Moves `s`, which is in `list`, to its back.
template <class List>
void move_to_back(List& list, slot& s) {
  if (&list.back() != &s) list.splice(list.end(), list, list.iterator_to(s));
}

}  // namespace tern::cache
