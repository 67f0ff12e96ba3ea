#include <cmath>
#include <numeric>
#include <tern/algorithm/count.hpp>
#include <tern/algorithm/for_each.hpp>
#include <tern/algorithm/minmax.hpp>
#include <tern/algorithm/scan.hpp>

#include "samples.hpp"

namespace test {
namespace {

using key = std::uint32_t;

constexpr affine start{5, 11, 0};
/// Whole and small, so that every order of adding them gives the same sum.
constexpr auto exact_double = [](key value) { return static_cast<double>(value % 1024) - 300; };

}  // namespace

TEST_CASE("reductions keep the order of their elements") {
  check_samples([](sample& drawn) {
    const auto maps = drawn.values(affine_of);
    auto xs = drawn.place(maps);
    expect(tern::reduce(xs.span(), start, compose) == std::accumulate(maps.begin(), maps.end(), start, compose));

    constexpr auto if_rare = [](affine x) { return x.shift % 16 == 7 ? std::vector{x.scale} : std::vector<key>(); };
    constexpr auto append = [](std::vector<key> left, const std::vector<key>& right) {
      left.insert(left.end(), right.begin(), right.end());
      return left;
    };
    std::vector<key> rare{1, 2};
    for (const affine x : maps) rare = append(std::move(rare), if_rare(x));
    expect(tern::transform_reduce(xs.span(), std::vector<key>{1, 2}, append, if_rare) == rare);
  });
}

TEST_CASE("sums and inner products are those of the standard library, and a NaN spreads") {
  check_samples([](sample& drawn) {
    const auto lefts = drawn.values(exact_double);
    const auto rights = drawn.values(exact_double);
    auto xs = drawn.place(lefts, 1e9);
    auto ys = drawn.place(rights, 1e9);
    expect(tern::reduce(xs.span()) == std::accumulate(lefts.begin(), lefts.end(), 0.0));
    expect(tern::transform_reduce(xs.span(), ys.span(), 2.0) ==
           std::inner_product(lefts.begin(), lefts.end(), rights.begin(), 2.0));
    if (const std::size_t at = drawn.position(); at < drawn.size()) {
      xs.span()[at] = std::nan("");
      expect(std::isnan(tern::reduce(xs.span())));
    }
  });
}

TEST_CASE("count_if and histogram count every element once") {
  check_samples([](sample& drawn) {
    const auto maps = drawn.values(affine_of);
    auto xs = drawn.place(maps);
    constexpr auto is_odd = [](key value) { return value % 2 != 0; };
    expect(tern::count_if(xs.span(), is_odd, &affine::shift) == std::ranges::count_if(maps, is_odd, &affine::shift));

    const std::size_t bins = 1 + drawn.position() % 300;
    const auto bin_of = [bins](affine x) { return x.shift % bins; };
    std::vector<std::size_t> counts(bins);
    for (const affine x : maps) ++counts[bin_of(x)];
    expect(tern::histogram(xs.span(), bins, bin_of) == counts);
    if (!maps.empty()) {
      const std::size_t too_few = bin_of(maps.back());
      expect_throw<std::out_of_range>("bin", [&] { static_cast<void>(tern::histogram(xs.span(), too_few, bin_of)); });
    }
  });
}

TEST_CASE("the extremes are the first least, and the first or last greatest") {
  check_samples([](sample& drawn) {
    const auto keys = drawn.keys();
    auto array = drawn.place(keys);
    const auto xs = array.span();
    const auto same = [&](auto found, auto standard) { return found - xs.begin() == standard - keys.begin(); };
    expect(same(tern::min_element(xs), std::ranges::min_element(keys)));
    expect(same(tern::max_element(xs), std::ranges::max_element(keys)));
    const auto [least, greatest] = std::ranges::minmax_element(keys);
    expect(same(tern::minmax_element(xs).min, least) && same(tern::minmax_element(xs).max, greatest));
    if (keys.empty()) {
      expect_throw<std::invalid_argument>("minmax", [xs] { static_cast<void>(tern::minmax(xs)); });
    } else {
      expect(tern::minmax(xs).min == *least && tern::minmax(xs).max == *greatest);
    }
  });
  check_samples(
      [](sample& drawn) {
        const auto model = drawn.values([](key value) { return wide(value); });
        auto xs = drawn.place(model, wide(0));
        const auto found = tern::minmax_element(xs.span(), std::greater(), &wide::key);
        const auto standard = std::ranges::minmax_element(model, std::greater(), &wide::key);
        expect(found.min - xs.span().begin() == standard.min - model.begin());
        expect(found.max - xs.span().begin() == standard.max - model.begin());
      },
      10'000);
}

TEST_CASE("a NaN hides no extreme unless it comes first") {
  check_samples([](sample& drawn) {
    const auto model = drawn.values([](key value) { return value % 3 == 0 ? std::nan("") : value; });
    auto xs = drawn.place(model);
    const auto greatest = std::ranges::max_element(model);
    const auto found = tern::minmax_element(xs.span());
    expect(found.min - xs.span().begin() == std::ranges::min_element(model) - model.begin());
    expect(tern::max_element(xs.span()) - xs.span().begin() == greatest - model.begin());
    if (!model.empty()) expect(std::isnan(*greatest) ? found.max == xs.span().begin() : found.max.get() == *greatest);
  });
}

TEST_CASE("scans keep the order of their elements, also in place") {
  check_samples([](sample& drawn) {
    auto maps = drawn.values(affine_of);
    auto sums = maps;
    auto xs = drawn.place(maps);
    auto ys = drawn.place(sums);
    std::partial_sum(maps.begin(), maps.end(), sums.begin(), compose);
    expect(tern::inclusive_scan(xs.span(), ys.span(), compose) == ys.span().end() && ys.holds(sums));

    std::inclusive_scan(sums.begin(), sums.end(), sums.begin(), compose, start);
    expect(tern::inclusive_scan(ys.span(), ys.span(), compose, start) == ys.span().end() && ys.holds(sums));

    std::exclusive_scan(maps.begin(), maps.end(), sums.begin(), start, compose);
    expect(tern::exclusive_scan(xs.span(), xs.span(), start, compose) == xs.span().end() && xs.holds(sums));
  });
}

TEST_CASE("scans transform their elements") {
  check_samples([](sample& drawn) {
    const auto keys = drawn.keys();
    std::vector<double> sums(drawn.size());
    auto xs = drawn.place(keys);
    auto ys = drawn.place(sums);
    std::transform_inclusive_scan(keys.begin(), keys.end(), sums.begin(), std::plus(), exact_double);
    tern::transform_inclusive_scan(xs.span(), ys.span(), std::plus(), exact_double);
    expect(ys.holds(sums));

    std::transform_exclusive_scan(keys.begin(), keys.end(), sums.begin(), 0.5, std::plus(), exact_double);
    tern::transform_exclusive_scan(xs.span(), ys.span(), 0.5, std::plus(), exact_double);
    expect(ys.holds(sums));
  });
}

TEST_CASE("a scan whose output is written past the caches gives the same sums", "[unstressed]") {
  check_run([] {
    constexpr std::size_t size = tern::detail::streaming_bytes / sizeof(double) + 5;
    const tern::global_vector<std::uint8_t> ones(size, 1);
    tern::global_vector<double> sums(size);
    tern::exclusive_scan(ones.span(), sums.span(), 0.5);
    tern::for_each(sums.span(), [](std::size_t index, double sum) { expect(sum == index + 0.5); });
  });
}

TEST_CASE("a scan of many leaves scans their totals in parallel too") {
  check_run([] {
    struct page {
      std::array<std::uint32_t, 1024> words;
    };
    constexpr std::uint32_t size = 700;
    tern::global_vector<page> pages(size, page{{1}});
    tern::inclusive_scan(pages.span(), pages.span(),
                         [](const page& left, const page& right) { return page{{left.words[0] + right.words[0]}}; });
    for (std::uint32_t i = 0; i < size; ++i) expect(pages[i].get().words[0] == i + 1);
  });
}

}  // namespace test
