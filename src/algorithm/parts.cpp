#include <tern/detail/parts.hpp>

namespace tern::detail {

bool is_finely_dealt(guide range) {
  constexpr std::size_t least_bulk_bytes = std::size_t{16} << 10;
  if (range.size == 0 || range.is_on_this_node()) return false;
  const share first = owners(range, 1).share_of(0);
  return first.stride != 0 && first.block * range.element_size < least_bulk_bytes;
}

}  // namespace tern::detail
