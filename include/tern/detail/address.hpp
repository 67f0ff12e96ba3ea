#pragma once

#include <cstddef>
#include <cstdint>
#include <tern/call_site.hpp>
#include <tern/detail/worker.hpp>

/// A global address is a region's number above a byte offset. A region is one rank's segment, or a distributed array.
/// Numbers start at 8, so no global address looks like a pointer to the scan.
namespace tern::detail {

using address = std::uint64_t;

inline constexpr int offset_bits = 44;

/// Global addresses that this rank reaches through a plain pointer.
struct reach {
  address begin;
  std::uint64_t size;
  std::byte* data;

  [[nodiscard]] bool covers(address at, std::uint64_t bytes) const {
    return at - begin < size && bytes <= size - (at - begin);
  }
  [[nodiscard]] std::byte* pointer(address at) const { return data + (at - begin); }
};

struct alignas(64) region {
  /// Memory of this node. It never ends inside an element.
  reach home;
  /// Where the last `get` found its bytes; for reading, until the worker next uses the cache.
  reach recent;
  /// The heap's description of the region.
  const void* layout;
};

extern region* regions;

[[gnu::always_inline]] inline const region& region_of(address at) { return regions[at >> offset_bits]; }

void load(address from, void* to, std::size_t size, call_site site);
void store(const void* from, address to, std::size_t size, call_site site);
int owner(address at);

[[noreturn]] void throw_out_of_range(const char* what, std::size_t wanted, std::size_t size);

}  // namespace tern::detail
