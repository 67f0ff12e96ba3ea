#pragma once

#include <unordered_map>

#include "cache/types.hpp"

namespace tern::profile {

/// Numbers the bytes of all remote segments in one sequence.
class places {
 public:
  std::uint64_t of(const rma::segment& segment, std::size_t offset) {
    constexpr int offset_bits = 44;
    if (&segment != last_) {
      last_ = &segment;
      last_base_ = bases_.try_emplace(&segment, std::uint64_t{bases_.size()} << offset_bits).first->second;
    }
    return last_base_ + offset;
  }
  std::uint64_t of(const cache::extent& where) { return of(*where.segment, where.offset); }

 private:
  std::unordered_map<const rma::segment*, std::uint64_t> bases_;
  const rma::segment* last_ = nullptr;
  std::uint64_t last_base_ = 0;
};

}  // namespace tern::profile
