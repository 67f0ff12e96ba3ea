#pragma once

#include <functional>
#include <random>
#include <tern/tern.hpp>
#include <vector>

#include "../runtime/support.hpp"

/// The inputs on which the algorithms are compared with the standard library.
namespace test {

/// x -> scale * x + shift, in 12 bytes. Composing is associative and does not commute.
struct affine {
  std::uint32_t scale;
  std::uint32_t shift;
  std::uint32_t length;

  bool operator==(const affine&) const = default;
};

inline constexpr auto compose = [](affine first, affine then) {
  return affine{then.scale * first.scale, then.scale * first.shift + then.shift, first.length + then.length};
};
inline constexpr auto affine_of = [](std::uint32_t key) { return affine{key * 2 + 3, key ^ 0x55, 1}; };

/// Over-aligned, and without a default constructor.
struct alignas(128) wide {
  explicit wide(std::uint32_t value) : key(value) {}
  bool operator==(const wide&) const = default;

  std::uint32_t key;
};

/// Consecutive elements somewhere inside an array, whose other elements are guards.
template <class T>
class placed {
 public:
  placed(const std::vector<T>& values, std::size_t margin, const tern::distribution& spread, T guard)
      : array_(values.size() + 2 * margin, guard, spread), margin_(margin), guard_(guard) {
    std::ranges::copy(values, tern::checkout(span(), tern::write).begin());
  }

  [[nodiscard]] tern::global_span<T> span() { return array_.span().subspan(margin_, array_.size() - 2 * margin_); }

  /// Whether the elements are `values`, and the guards untouched.
  [[nodiscard]] bool holds(std::vector<T> values) const {
    values.insert(values.begin(), margin_, guard_);
    values.insert(values.end(), margin_, guard_);
    return std::ranges::equal(tern::checkout(array_.span(), tern::read), values);
  }

 private:
  tern::global_vector<T> array_;
  std::size_t margin_;
  T guard_;
};

/// One length, and the random choices for it. Each array that it places has a distribution of its own.
class sample {
 public:
  sample(std::size_t size, std::uint64_t seed) : size_(size), random_(seed) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  /// From 0 to `size()`, and often at one end.
  std::size_t position();
  /// Drawn from one value, a few, or many.
  std::vector<std::uint32_t> keys();

  template <class Make>
  auto values(Make from_key) {
    std::vector<decltype(from_key(0U))> made;
    made.reserve(size_);
    for (const std::uint32_t key : keys()) made.push_back(from_key(key));
    return made;
  }

  template <class T>
  placed<T> place(const std::vector<T>& values, T guard = T()) {
    const std::size_t margin = below(3) == 0 ? 0 : below(20);
    return {values, margin, spread(values.size() + 2 * margin), guard};
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  tern::distribution spread(std::size_t elements);

  std::size_t size_;
  std::mt19937_64 random_;
  std::vector<std::size_t> counts_;
};

/// Runs `property` in the root task on samples of many lengths up to `longest`, which the job's seed chooses.
void check_samples(const std::function<void(sample&)>& property, std::size_t longest = SIZE_MAX);

}  // namespace test
