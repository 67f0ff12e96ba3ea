#pragma once

#include <array>
#include <bit>
#include <boost/intrusive/list.hpp>
#include <cstring>
#include <memory>
#include <tern/allocate.hpp>
#include <vector>

#include "src/heap/addressing.hpp"

namespace tern::heap {

/// This rank's small objects, by size class, in aligned chunks of its segments. It is the worker's alone and needs no
/// lock. A free object holds the offset of the next one in its chunk.
///
/// Invariants: a chunk is in its class's list iff it has room, and used = (bump - freed objects' bytes) / size.
class small_objects {
 public:
  static constexpr std::uint32_t chunk_size = std::uint32_t{64} << 10;

  explicit small_objects(int rank) : first_segment_(segment_id(rank, 0)) {}

  /// 0 if the class needs a chunk.
  address allocate(std::size_t bytes) {
    auto& with_room = classes_[class_of(bytes)];
    if (with_room.empty()) [[unlikely]] {
      return 0;
    }
    chunk& from = with_room.front();
    std::uint32_t offset = from.first_free;
    if (offset != none) {
      std::memcpy(&from.first_free, from.data + offset, sizeof from.first_free);
    } else {
      offset = std::exchange(from.bump, from.bump + from.object_size);
    }
    if (++from.used == from.capacity) with_room.pop_front();
    return from.begin + offset;
  }
  void add_chunk(std::size_t bytes, address begin, std::byte* data);

  [[nodiscard]] bool is_own(address at) const { return region_of(at) - first_segment_ < segments_per_rank; }
  /// Frees an own object. Returns its chunk if that is now empty and not its class's last, and otherwise 0.
  address deallocate(address at, std::size_t bytes);
  /// Gives up the empty chunks that `deallocate` kept.
  std::vector<address> take_empty_chunks();

 private:
  static constexpr std::uint32_t none = chunk_size;

  struct chunk : boost::intrusive::list_base_hook<> {
    address begin = 0;
    std::byte* data = nullptr;
    std::uint32_t object_size = 0;
    std::uint32_t capacity = 0;
    std::uint32_t used = 0;
    std::uint32_t bump = 0;
    std::uint32_t first_free = none;
  };

  /// Steps of 8 bytes up to 256, then four to each doubling. Rounding up keeps any alignment that divides the size.
  static constexpr std::size_t step_of(std::size_t bytes) { return bytes <= 256 ? 8 : std::bit_floor(bytes - 1) / 4; }
  static constexpr std::size_t class_of(std::size_t bytes) { return ((bytes - 1) | (step_of(bytes) - 1)) / 8; }
  static constexpr std::size_t size_of(std::size_t bytes) { return (class_of(bytes) + 1) * 8; }

  std::unique_ptr<chunk>& slot_of(address at);

  region_id first_segment_;
  std::array<std::vector<std::unique_ptr<chunk>>, segments_per_rank> chunks_;
  std::array<boost::intrusive::list<chunk>, detail::small_object_limit / 8> classes_;
};

}  // namespace tern::heap
