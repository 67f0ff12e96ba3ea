#pragma once

#include <cstdint>
#include <span>

#include "rma/transport.hpp"

namespace tern::rma {

/// Where exposed memory lies in its owner's address space. Every key starts with one.
struct extent {
  std::uintptr_t address = 0;
  std::size_t size = 0;

  static extent of(std::span<std::byte> memory) {
    return {reinterpret_cast<std::uintptr_t>(memory.data()), memory.size()};
  }
};

/// The part of a segment that both back ends share.
class addressed_segment : public segment {
 public:
  addressed_segment(int rank, extent memory) : segment(rank, memory.size), address_(memory.address) {}

  [[nodiscard]] std::uintptr_t address(std::size_t offset) const { return address_ + offset; }
  /// Only for the owner.
  [[nodiscard]] std::byte* pointer(std::size_t offset) const { return reinterpret_cast<std::byte*>(address(offset)); }

 private:
  std::uintptr_t address_;
};

}  // namespace tern::rma
