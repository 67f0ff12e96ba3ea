#pragma once

#include <cmath>
#include <random>
#include <tern/tern.hpp>
#include <vector>

/// Arrays with known contents.
namespace test {

template <class T>
tern::global_vector<T> to_global(const std::vector<T>& values, tern::distribution spread = {}) {
  tern::global_vector<T> global(values.size(), spread);
  std::ranges::copy(values, tern::checkout(global.span(), tern::write).begin());
  return global;
}

/// Zeros whose home is the last rank, which is on another node than the root task if any rank is.
inline tern::global_vector<int> far_array(std::size_t size) {
  return tern::on_rank(tern::rank_count() - 1,
                       [size] { return tern::global_vector<int>(size, tern::distribution::local()); });
}

/// Writes `first`, `first + 1` and so on.
inline void count_up(tern::global_span<int> xs, int first) {
  for (int& x : tern::checkout(xs, tern::write)) x = first++;
}

inline bool counts_up(std::span<const int> xs, int first) {
  for (const int x : xs) {
    if (x != first++) return false;
  }
  return true;
}

inline bool counts_up(tern::global_span<const int> xs, int first) {
  return counts_up(tern::checkout(xs, tern::read).span(), first);
}

/// Of both signs and many magnitudes, so that each order of summing rounds differently.
inline std::vector<double> uneven_terms(std::size_t count) {
  std::minstd_rand random(1);
  std::vector<double> terms(count);
  for (double& term : terms) {
    const int exponent = static_cast<int>(random() % 40);
    term = std::ldexp(static_cast<double>(random()) / 3 - 3.5e8, -exponent);
  }
  return terms;
}

}  // namespace test
