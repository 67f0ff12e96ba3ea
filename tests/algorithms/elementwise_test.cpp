#include <numeric>
#include <tern/algorithm/copy.hpp>
#include <tern/random.hpp>

#include "samples.hpp"

namespace test {
namespace {

using key = std::uint32_t;

constexpr auto wide_of = [](key value) { return wide(value); };
constexpr auto mix = [](key left, key right) { return left * 31 + right; };

template <class T>
void expect_moves_as_standard(sample& drawn, std::vector<T> model, T guard) {
  auto xs = drawn.place(model, guard);
  auto ys = drawn.place(std::vector(model.size(), guard), guard);
  expect(tern::copy(xs.span(), ys.span()) == ys.span().end() && ys.holds(model));

  std::ranges::reverse(model);
  expect(tern::reverse(xs.span()) == xs.span().end() && xs.holds(model));

  const auto middle = static_cast<std::ptrdiff_t>(drawn.position());
  const auto moved_first = std::rotate(model.begin(), model.begin() + middle, model.end()) - model.begin();
  expect(tern::rotate(xs.span(), xs.span().begin() + middle) == xs.span().begin() + moved_first && xs.holds(model));
}

}  // namespace

TEST_CASE("for_each visits each index of several spans once") {
  check_samples([](sample& drawn) {
    const auto keys = drawn.keys();
    auto maps = drawn.values(affine_of);
    auto sums = drawn.keys();
    auto xs = drawn.place(keys);
    auto ys = drawn.place(maps);
    auto zs = drawn.place(sums);
    constexpr auto body = [](std::size_t index, key x, affine& y, key& z) {
      y = compose(y, affine_of(x));
      z += index;
    };
    tern::for_each(xs.span(), ys.span(), zs.span(), body);
    for (std::size_t i = 0; i < drawn.size(); ++i) body(i, keys[i], maps[i], sums[i]);
    expect(xs.holds(keys) && ys.holds(maps) && zs.holds(sums));

    tern::for_each(zs.span(), xs.span(), zs.span(), xs.span(),
                   [](auto& z, auto& x, auto& same_z, auto& same_x) { z = mix(same_z, x + same_x); });
    for (std::size_t i = 0; i < drawn.size(); ++i) sums[i] = mix(sums[i], 2 * keys[i]);
    expect(xs.holds(keys) && zs.holds(sums));
  });
}

TEST_CASE("the body of for_each may fork, and gets its elements aligned") {
  check_samples(
      [](sample& drawn) {
        auto model = drawn.values(wide_of);
        auto xs = drawn.place(model, wide(0));
        tern::for_each(xs.span(), [](wide& x) {
          expect(reinterpret_cast<std::uintptr_t>(&x) % alignof(wide) == 0);
          const auto [half, third] =
              tern::parallel_invoke([k = x.key] { return k / 2; }, [k = x.key] { return k / 3; });
          x.key = half + third;
        });
        for (wide& x : model) x.key = x.key / 2 + x.key / 3;
        expect(xs.holds(model));
      },
      5000);
}

TEST_CASE("transform, fill and iota write what the standard ones do") {
  check_samples([](sample& drawn) {
    auto lefts = drawn.keys();
    const auto rights = drawn.keys();
    std::vector<affine> maps(drawn.size());
    auto xs = drawn.place(lefts);
    auto ys = drawn.place(rights);
    auto zs = drawn.place(maps);

    std::ranges::transform(lefts, maps.begin(), affine_of);
    expect(tern::transform(xs.span(), zs.span(), affine_of) == zs.span().end() && zs.holds(maps));

    const std::size_t count = drawn.position();
    const auto end = xs.span().first(count).end();
    std::ranges::transform(lefts, std::span(rights).first(count), lefts.begin(), mix);
    expect(tern::transform(xs.span(), ys.span().first(count), xs.span(), mix) == end && xs.holds(lefts));

    std::fill(maps.begin() + count, maps.end(), affine{7, 8, 9});
    expect(tern::fill(zs.span().subspan(count), {7, 8, 9}) == zs.span().end() && zs.holds(maps));

    std::iota(lefts.begin(), lefts.end(), -100);
    expect(tern::iota(xs.span(), -100) == xs.span().end() && xs.holds(lefts));
  });
}

TEST_CASE("copy, reverse and rotate move elements as the standard ones do") {
  check_samples([](sample& drawn) { expect_moves_as_standard(drawn, drawn.values(affine_of), affine{}); });
  check_samples([](sample& drawn) { expect_moves_as_standard(drawn, drawn.values(wide_of), wide(0)); }, 20'000);
}

TEST_CASE("rotate needs no room on the heap", "[small-heap]") {
  check_run([] {
    // Three quarters of the heap.
    const std::size_t size = tern::rank_count() * (std::size_t{3} << 20) / sizeof(key);
    tern::global_vector<key> xs(size);
    tern::iota(xs.span(), 0);
    tern::rotate(xs.span(), xs.data() + 1000);
    std::size_t next = 1000;
    for (const key x : tern::checkout(xs.span(), tern::read)) expect(x == next++ % size);
  });
}

TEST_CASE("copy converts, and shifts a span over itself either way") {
  check_samples([](sample& drawn) {
    auto model = drawn.keys();
    auto xs = drawn.place(model);
    auto ys = drawn.place(std::vector<double>(drawn.size()));
    tern::copy(xs.span(), ys.span());
    expect(ys.holds({model.begin(), model.end()}));

    const std::size_t left = drawn.position() / 2;
    std::shift_left(model.begin(), model.end(), left);
    tern::copy(xs.span().subspan(left), xs.span());
    expect(xs.holds(model));

    const std::size_t kept = drawn.position();
    if (kept < model.size()) std::copy_backward(model.begin(), model.begin() + kept, model.end());
    tern::copy(xs.span().first(kept), xs.span().last(kept));
    expect(xs.holds(model));
  });
}

TEST_CASE("spans that do not fit together are refused before anything is written") {
  check_run([] {
    const std::vector<key> ones(10, 1);
    placed<key> array(ones, 0, {}, 0);
    const auto xs = array.span();
    constexpr auto add = [](key x, key& y) { y += x; };
    expect_throw<std::invalid_argument>("4 elements where it needs 5", [=] { tern::copy(xs.first(5), xs.last(4)); });
    expect_throw<std::invalid_argument>("where it needs 5", [=] { tern::for_each(xs.first(4), xs.last(5), add); });
    expect_throw<std::invalid_argument>("overlaps", [=] { tern::for_each(xs.first(9), xs.last(9), add); });
    expect_throw<std::invalid_argument>("needs 5", [=] { tern::transform(xs.first(5), xs.first(5), xs.last(4), mix); });
    expect_throw<std::invalid_argument>("overlaps", [=] { tern::transform(xs.first(9), xs.last(9), xs, mix); });
    expect_throw<std::out_of_range>("", [=] { tern::rotate(xs.first(5), xs.end()); });
    expect(array.holds(ones));
  });
}

TEST_CASE("an exception from a body leaves each output either written or as it was") {
  check_samples([](sample& drawn) {
    std::vector<key> keys(drawn.size() + 1, 1);
    keys[drawn.position()] = 0;
    auto xs = drawn.place(keys);
    auto ys = drawn.place(std::vector<key>(keys.size(), 2));
    expect_throw<std::domain_error>("zero", [&] {
      tern::transform(xs.span(), ys.span(), [](key x) { return x != 0 ? x : throw std::domain_error("zero"); });
    });
    expect(std::ranges::all_of(tern::checkout(ys.span(), tern::read), [](key y) { return y == 1 || y == 2; }));
  });
}

TEST_CASE("a random stream depends on its seed and position, and fills its range evenly") {
  check_run([] {
    static_assert(std::uniform_random_bit_generator<tern::random_stream>);
    // The known answer of Philox2x64-10 for a counter and a key of zeros.
    tern::random_stream zeros(0, 0);
    for (const std::uint64_t word : {0xca00a0459843d731, 0x66c24222c9a845b5UL}) expect(zeros() == word);

    constexpr int draws = 30'000;
    std::array<int, 3> counts{};
    double sum = 0;
    for (std::uint64_t position = 0; position < draws; ++position) {
      tern::random_stream stream(1, position);
      const std::uint64_t first = stream();
      expect(first != tern::random_stream(2, position)() && first != tern::random_stream(1, position + 1)());
      ++counts.at(stream.below(counts.size()));
      sum += stream.uniform();
    }
    for (const int count : counts) expect(std::abs(count - draws / 3) < 400);
    expect(std::abs(sum / draws - 0.5) < 0.01);
  });
}

}  // namespace test
