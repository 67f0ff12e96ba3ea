#include <chrono>
#include <tern/algorithm/copy.hpp>
#include <tern/algorithm/scan.hpp>
#include <thread>

#include "samples.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;

/// An owner that the system stops for long enough rightly loses its part to a thief, so a claim gets many tries.
bool ever(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 200; ++tries) {
    if (holds()) return true;
  }
  return false;
}

std::uint64_t bytes_accessed() {
  const tern::statistics now = tern::stats();
  return now.bytes_read + now.bytes_written;
}

/// Runs a loop whose elements from `first_heavy` on are slow until a rank other than the root's has taken one.
void expect_help(std::size_t size, std::size_t first_heavy) {
  tern::global_vector<int> xs(size, tern::distribution::local());
  const beacon helped = beacon::make();
  const auto patience = 4'000'000us / (size - first_heavy);
  tern::for_each(xs.span(), [=](std::size_t index, int& visits) {
    ++visits;
    if (index < first_heavy) return;
    if (tern::rank() != 0) helped.raise();
    for (auto waited = 0us; waited < patience && helped.count() == 0; waited += 1ms) std::this_thread::sleep_for(1ms);
  });
  expect(helped.count() > 0 && std::ranges::count(tern::checkout(xs.span(), tern::read), 1) == std::ssize(xs));
}

}  // namespace

TEST_CASE("each rank starts on the elements that it owns", "[ranks][unstressed]") {
  check_run([] {
    constexpr std::size_t size = 100'003;
    std::vector<std::size_t> counts(tern::rank_count(), 20'000);
    counts.back() = size - 20'000 * (counts.size() - 1);
    for (const auto& spread :
         {tern::distribution::block(), tern::distribution::block_cyclic(3000), tern::distribution::counts(counts)}) {
      tern::global_vector<int> array(size, spread);
      const auto xs = array.span().subspan(4000);
      expect(ever([xs] {
        tern::for_each(xs, [](int& x) { x = tern::rank(); });
        bool at_home = true;
        for (int rank = 0; rank < tern::rank_count(); ++rank) at_home &= tern::first_owned(xs, rank).front() == rank;
        return at_home;
      }));
    }
  });
}

TEST_CASE("loops over spans of one distribution move no elements", "[nodes][unstressed]") {
  check_run([] {
    const std::size_t size = tern::rank_count() * (std::size_t{1} << 16);
    const auto moved_by = [](const std::function<void()>& loop) {
      const std::uint64_t before = bytes_accessed();
      loop();
      return bytes_accessed() - before;
    };
    for (const std::size_t block : {std::size_t{1} << 16, std::size_t{1} << 13, std::size_t{5}}) {
      tern::global_vector<double> x_array(size, 1.0, tern::distribution::block_cyclic(block));
      tern::global_vector<double> y_array(size, 0.0, tern::distribution::block_cyclic(block));
      const auto xs = x_array.span(), ys = y_array.span();
      const auto axpy = [=] { tern::for_each(xs.subspan(3), ys.subspan(3), [](double x, double& y) { y += 2 * x; }); };
      expect(ever([&] { return moved_by(axpy) == 0; }));
      expect(ever([&] { return moved_by([=] { tern::copy(xs, ys); }) == 0; }));
      if (block == 5) continue;
      expect(ever([&] { return moved_by([=] { expect(tern::reduce(xs) == size); }) == 0; }));
      expect(ever([&] { return moved_by([=] { tern::inclusive_scan(xs, ys); }) < xs.size_bytes() / 100; }));
    }
  });
}

TEST_CASE("a short loop of slow bodies spreads, and so does the slow end of a long one", "[ranks]") {
  check_run([] {
    for (const std::size_t size : {8, 100, 1000}) expect_help(size, 0);
    expect_help(100'000, 99'000);
  });
}

}  // namespace test
