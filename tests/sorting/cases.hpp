#pragma once

#include <cstring>
#include <random>
#include <vector>

#include "../runtime/arrays.hpp"
#include "../runtime/support.hpp"

/// Seeded inputs for the sorting and rearranging algorithms.
namespace test {

/// Ordered by its key. `origin` shows whether equal ones kept their order.
template <std::size_t Size, std::size_t Alignment>
struct alignas(Alignment) element {
  element(int with_key, std::size_t at) : key(with_key), origin(static_cast<int>(at)) { filling.fill(origin); }
  bool operator==(const element&) const = default;

  int key;
  int origin;
  std::array<int, Size / sizeof(int) - 2> filling{};
};
using odd_sized = element<12, 4>;
using over_aligned = element<128, 128>;

inline constexpr auto by_key = [](const auto& left, const auto& right) { return left.key < right.key; };

enum class pattern { random, few_values, ascending, descending, equal, long_runs };
inline constexpr int patterns = 6;
inline constexpr int layouts = 7;

/// One input: its keys, and the generator for whatever else the case draws.
struct sample {
  std::vector<int> keys;
  int layout;
  std::mt19937_64 random;

  /// Any type that can be made of a key and an index, or of a key alone.
  template <class T>
  [[nodiscard]] std::vector<T> as() const {
    std::vector<T> elements;
    elements.reserve(keys.size());
    for (const int key : keys) {
      if constexpr (std::is_arithmetic_v<T>) {
        elements.push_back(static_cast<T>(key));
      } else {
        elements.emplace_back(key, elements.size());
      }
    }
    return elements;
  }
};

std::vector<int> keys_in(pattern shape, std::size_t size, std::mt19937_64& random);

/// Runs `check` as the root task on short inputs, on those at the edge of a tile, and on a long one in each layout.
void for_each_sample(std::size_t element_size, const std::function<void(sample&)>& check);

/// One of the `layouts`. `counts` is storage for it.
tern::distribution distribution_of(int layout, std::size_t size, std::vector<std::size_t>& counts);

template <class T>
bool same_bytes(std::span<const T> left, std::span<const T> right) {
  return std::ranges::equal(std::as_bytes(left), std::as_bytes(right));
}

/// Values in the middle of a global array, whose ends must not change.
template <class T>
class placed {
 public:
  placed(const std::vector<T>& values, int layout) : size_(values.size()) {
    std::vector<std::size_t> counts;
    const std::size_t total = size_ + 2 * margin;
    array_ = tern::global_vector<T>::adopt({tern::allocate<T>(total, distribution_of(layout, total, counts)), total});
    const auto all = tern::checkout(array_.span(), tern::write);
    std::ranges::fill(std::as_writable_bytes(all.span()), unused);
    std::ranges::copy(values, all.begin() + margin);
  }

  [[nodiscard]] tern::global_span<T> span() { return array_.span().subspan(margin, size_); }

  [[nodiscard]] std::vector<T> read() const {
    const auto all = tern::checkout(array_.span(), tern::read);
    for (const auto end : {all.span().first(margin), all.span().last(margin)}) {
      expect(std::ranges::count(std::as_bytes(end), unused) == margin * sizeof(T));
    }
    return {all.begin() + margin, all.end() - margin};
  }

  [[nodiscard]] bool starts_with(const std::vector<T>& wanted) const {
    return same_bytes<T>(std::span<const T>(read()).first(wanted.size()), wanted);
  }

 private:
  static constexpr std::size_t margin = 3;
  static constexpr std::byte unused{0x5a};

  tern::global_vector<T> array_;
  std::size_t size_;
};

}  // namespace test
