#pragma once

#include <tern/reduce.hpp>
#include <vector>

namespace tern {
namespace detail {

[[noreturn, gnu::noinline, gnu::cold]] inline void throw_no_bin(std::size_t bin, std::size_t bins) {
  throw std::out_of_range("tern::histogram was given bin " + std::to_string(static_cast<std::ptrdiff_t>(bin)) +
                          " for an element, and has " + std::to_string(bins) + " bins");
}

template <class BinOf, class T>
TERN_VECTORISED void count_into(std::span<std::size_t> counts, held<BinOf> bin_of, std::span<const T> elements) {
  for (const T& element : elements) {
    const auto bin = static_cast<std::size_t>(std::invoke(bin_of, element));
    if (bin >= counts.size()) throw_no_bin(bin, counts.size());
    ++counts[bin];
  }
}

struct add_counts {
  TERN_VECTORISED std::vector<std::size_t> operator()(std::vector<std::size_t> left,
                                                      const std::vector<std::size_t>& right) const {
    std::transform(left.begin(), left.end(), right.begin(), left.begin(), std::plus<>());
    return left;
  }
};

}  // namespace detail

template <class T, class Predicate, class Projection = std::identity>
[[nodiscard]] std::ptrdiff_t count_if(global_span<T> range, Predicate predicate, Projection projection = {},
                                      call_site site = call_site()) {
  if (range.empty()) return 0;
  const auto leaf = [range, test = detail::projected(std::move(predicate), std::move(projection))](
                        std::size_t first, std::size_t last, call_site caller) -> std::ptrdiff_t {
    const auto one_if = [&test](const T& element) { return static_cast<bool>(test(element)); };
    // A leaf is short, and a vector holds more narrow counts.
    return detail::fold_run<std::uint32_t>(std::plus<>(), one_if, {first, last}, caller, detail::input(range));
  };
  const auto cut = detail::pace::unknown_fold(sizeof(T), range.size());
  return detail::fold_leaves<Predicate>(range, cut, site, leaf, std::plus<>());
}

/// For each of `bins` bins, how many elements `bin_of` puts there. Throws `std::out_of_range` for any other bin.
template <class T, std::invocable<const T&> BinOf = std::identity>
[[nodiscard]] std::vector<std::size_t> histogram(global_span<T> range, std::size_t bins, BinOf bin_of = {},
                                                 call_site site = call_site()) {
  using element = std::remove_const_t<T>;
  constexpr std::size_t piece = detail::pace::light(sizeof(T)).leaf;
  constexpr std::size_t elements_a_bin = 256;
  if (range.empty()) return std::vector<std::size_t>(bins);

  // Each leaf has counts of its own, so it must be much longer than they are, as long as that leaves one for each rank.
  detail::pace cut = detail::pace::unknown_fold(sizeof(T), range.size());
  const std::size_t longest = range.size() <= piece ? piece : (range.size() - 1) / rank_count() + 1;
  cut.finest = std::max(cut.finest, std::min(elements_a_bin * bins, longest));
  const auto leaf = [range, bins, bin_of = std::move(bin_of)](std::size_t first, std::size_t last, call_site caller) {
    std::vector<std::size_t> counts(bins);
    for (; first < last; first += piece) {
      const std::size_t count = std::min(last - first, std::size_t{piece});
      const auto kernel = [&](const element* at) { detail::count_into<BinOf>(counts, bin_of, std::span(at, count)); };
      detail::with_elements(count, caller, kernel, detail::input(range).from(first));
    }
    return counts;
  };
  return detail::fold_leaves<BinOf>(range, cut, site, leaf, detail::add_counts());
}

}  // namespace tern
