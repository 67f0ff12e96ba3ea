#include "src/heap/extents.hpp"

#include "rma/os.hpp"

namespace tern::heap {

void extents::add(std::uint64_t begin, std::uint64_t size) {
  if (size == 0) return;
  if (const auto after = free_.find(begin + size); after != free_.end()) {
    size += after->second;
    remove(after->first, after->second);
  }
  if (const auto after = free_.lower_bound(begin); after != free_.begin()) {
    if (const auto [before, length] = *std::prev(after); before + length == begin) {
      begin = before;
      size += length;
      remove(before, length);
    }
  }
  free_.emplace(begin, size);
  by_size_.emplace(size, begin);
}

void extents::remove(std::uint64_t begin, std::uint64_t size) {
  free_.erase(begin);
  by_size_.erase({size, begin});
}

std::optional<std::uint64_t> extents::take(std::uint64_t size, std::uint64_t alignment) {
  auto fit = by_size_.lower_bound({size, 0});
  if (fit != by_size_.end() && os::round_up(fit->second, alignment) + size > fit->second + fit->first) {
    fit = by_size_.lower_bound({size + alignment - 1, 0});
  }
  if (fit == by_size_.end()) return std::nullopt;
  const auto [length, begin] = *fit;
  const std::uint64_t start = os::round_up(begin, alignment);
  remove(begin, length);
  add(begin, start - begin);
  add(start + size, begin + length - (start + size));
  used_.emplace(start, size);
  return start;
}

bool extents::give_back(std::uint64_t begin, std::uint64_t size) {
  const auto found = used_.find(begin);
  if (found == used_.end() || found->second != size) return false;
  used_.erase(found);
  add(begin, size);
  return true;
}

}  // namespace tern::heap
