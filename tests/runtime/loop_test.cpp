#include <climits>
#include <numeric>

#include "arrays.hpp"
#include "support.hpp"

namespace test {
namespace {

/// x -> scale * x + shift. Composing is associative and does not commute.
struct affine {
  std::uint32_t scale = 1;
  std::uint32_t shift = 0;

  bool operator==(const affine&) const = default;
};

constexpr auto compose = [](affine first, affine then) {
  return affine{then.scale * first.scale, then.scale * first.shift + then.shift};
};
constexpr auto affine_at = [](auto i) {
  return affine{static_cast<std::uint32_t>(i) * 2 + 3, static_cast<std::uint32_t>(i) ^ 0x55};
};

template <class First, class Last>
void expect_ordered_reduction(First first, Last last, place where = here()) {
  using index = std::common_type_t<First, Last>;
  const affine start{5, 11};
  affine expected = start;
  for (auto i = static_cast<index>(first); std::cmp_less(i, last); ++i) expected = compose(expected, affine_at(i));
  expect(tern::parallel_reduce(first, last, start, affine_at, compose) == expected, where);
}

}  // namespace

TEST_CASE("parallel_for visits each index once") {
  check_run([] {
    for (const auto& [first, last] : {std::pair(0, 0), {9, 2}, {5, 6}, {0, 3}, {-40, 57}, {1, 9002}}) {
      constexpr int margin = 50;
      tern::global_vector<int> visits(std::max(first, last) + 2 * margin, 0, tern::distribution::block());
      tern::parallel_for(first, last, [xs = visits.span()](int i) { xs[i + margin] = xs[i + margin] + 1; });
      int i = -margin;
      for (const int count : tern::checkout(visits.span(), tern::read)) {
        expect(count == (first <= i && i < last ? 1 : 0));
        ++i;
      }
    }
  });
}

TEST_CASE("a loop with a step for each rank runs on all ranks at once") {
  check_run([] {
    const beacon arrived = beacon::make();
    const auto meet = [arrived](int /*step*/) {
      arrived.raise();
      arrived.await(tern::rank_count());
      return 1U << tern::rank();
    };
    expect(tern::parallel_reduce(0, tern::rank_count(), 0U, meet, std::bit_or()) == (1U << tern::rank_count()) - 1);
  });
}

TEST_CASE("parallel_reduce combines in order, over odd ranges") {
  check_run([] {
    for (const int last : {-9, -3, -2, 0, 4, 4094, 100'000}) expect_ordered_reduction(-3, last);
    expect_ordered_reduction(INT_MAX - 9, INT_MAX);
    expect_ordered_reduction(INT_MIN, INT_MIN + 9);
    expect_ordered_reduction(UINT64_MAX - 33, UINT64_MAX);
    expect_ordered_reduction(std::int8_t{-128}, std::int8_t{127});
    expect_ordered_reduction(0, std::size_t{77});
    expect_ordered_reduction(std::size_t{3}, -1);
  });
}

TEST_CASE("parallel_reduce joins strings from other ranks") {
  check_run([] {
    const beacon last_step = beacon::make();
    const auto digits = [last_step](int i) {
      if (i == 0) await_thief(last_step);
      if (i == 300) last_step.raise();
      return std::to_string(i);
    };
    std::string expected = ">";
    for (int i = 0; i <= 300; ++i) expected += std::to_string(i);
    expect(tern::parallel_reduce(0, 301, std::string(">"), digits, std::plus()) == expected);
  });
}

TEST_CASE("loops nest") {
  check_run([] {
    const auto row = [](int i) { return tern::parallel_reduce(0, i, 0, std::identity(), std::plus()); };
    expect(tern::parallel_reduce(0, 60, 0, row, std::plus()) == 60 * 59 * 58 / 6);
  });
}

TEST_CASE("reduce folds a span in order") {
  check_run([] {
    for (const std::size_t size : {0, 1, 17, 4096, 4097, 30'011}) {
      std::vector<affine> steps(size);
      for (std::size_t i = 0; i < size; ++i) steps[i] = affine_at(i);
      const auto global = to_global(steps, tern::distribution::block_cyclic(1000));
      expect(tern::reduce(global.span(), affine{5, 11}, compose) ==
             std::accumulate(steps.begin(), steps.end(), affine{5, 11}, compose));
    }
    const tern::global_vector<std::uint8_t> bytes(100'003, 200);
    expect(tern::reduce(bytes.span().subspan(2), 1L) == 1 + 200 * 100'001);
  });
}

TEST_CASE("a floating-point sum has the same bits whether or not its parts are stolen") {
  check_run([] {
    const std::vector<double> terms = uneven_terms(50'001);
    const auto sums = [](tern::global_span<const double> xs) {
      const auto term = [](int i) { return 1.0 / (i + 1) * (i % 3 - 0.9); };
      return std::pair(tern::reduce(xs, 0.0), tern::parallel_reduce(0, 50'001, 0.0, term, std::plus()));
    };
    const auto serial = [&] {
      const tern::serial_scope calls;
      return sums(to_global(terms, tern::distribution::local()).span());
    }();
    expect(serial.first != std::accumulate(terms.begin(), terms.end(), 0.0));  // the order matters for these terms
    for (const auto spread : {tern::distribution::block(), tern::distribution::block_cyclic(999)}) {
      const auto global = to_global(terms, spread);
      expect(sums(global.span()) == serial);
      expect(stolen([sums, xs = global.span()] { return sums(xs); }) == serial);
    }
  });
}

}  // namespace test
