#include <hwy/contrib/sort/vqsort.h>

#include <tern/detail/local_sort.hpp>

namespace tern::detail {
namespace {

template <class Integer>
void sort_integers(std::span<Integer> keys, bool descending) {
  const hwy::Sorter sorter;
  if (descending) {
    sorter(keys.data(), keys.size(), hwy::SortDescending());
  } else {
    sorter(keys.data(), keys.size(), hwy::SortAscending());
  }
}

/// Floating-point keys are sorted by their bits, since vqsort's own minimum, maximum and padding can change a NaN, a
/// zero or an infinity. As signed integers, only the negative ones come out in the wrong direction.
template <class Signed>
void sort_words(void* data, std::size_t count, key_kind kind, bool descending) {
  if (kind == key_kind::unsigned_integer) {
    return sort_integers(std::span(static_cast<std::make_unsigned_t<Signed>*>(data), count), descending);
  }
  const std::span keys(static_cast<Signed*>(data), count);
  sort_integers(keys, descending);
  if (kind != key_kind::floating) return;
  const auto turn = std::ranges::partition_point(keys, [descending](Signed key) { return (key < 0) != descending; });
  std::reverse(descending ? turn : keys.begin(), descending ? keys.end() : turn);
}

}  // namespace

void sort_keys(void* keys, std::size_t count, std::size_t key_size, key_kind kind, bool descending) {
  if (count < 2) return;
  if (key_size == 2) return sort_words<std::int16_t>(keys, count, kind, descending);
  if (key_size == 4) return sort_words<std::int32_t>(keys, count, kind, descending);
  sort_words<std::int64_t>(keys, count, kind, descending);
}

}  // namespace tern::detail
