// Views, bulk copies, prefetch and freeze, and the coherence of the cache under them.

#include <numeric>

#include "arrays.hpp"
#include "support.hpp"

namespace test {
namespace {

using tern::distribution;
constexpr std::array spreads{distribution::local(), distribution::block(), distribution::block_cyclic(1001)};

/// How much one of this rank's counts grows during `action`.
std::uint64_t growth_of(std::uint64_t tern::statistics::*count, const std::function<void()>& action) {
  const std::uint64_t before = tern::stats(tern::rank()).*count;
  action();
  return tern::stats(tern::rank()).*count - before;
}

std::uint64_t bytes_read_by(const std::function<void()>& action) {
  return growth_of(&tern::statistics::bytes_read, action);
}

}  // namespace

TEST_CASE("views of each mode pass data between ranks") {
  check_run([] {
    for (const auto spread : spreads) {
      tern::global_vector<int> array(9001, -1, spread);
      const auto xs = array.span().subspan(1, 8999);
      stolen([xs] { count_up(xs, 0); });
      for (int& x : tern::checkout(xs, tern::read_write)) x += 5;
      expect(stolen([xs] { return counts_up(xs, 5); }));
      expect(array[0] == -1 && array[9000] == -1);
    }
  });
}

TEST_CASE("a view moves, and can be checked in early") {
  check_run([] {
    auto array = far_array(100);
    auto first = tern::checkout(array.span(), tern::read_write);
    first.front() = 1;
    first.back() = 2;
    tern::view<int, tern::access::read_write> second;
    expect(second.empty());
    second = std::move(first);
    expect(first.empty() && second.size() == 100 && second.span()[99] == 2);  // NOLINT(bugprone-use-after-move)
    second.checkin();
    expect(second.empty() && stolen([xs = array.span()] { return xs[0] + xs[99]; }) == 3);
  });
}

TEST_CASE("several views are checked out at once") {
  check_run([] {
    for (const int size : {3, 20'000}) {
      auto from = far_array(size);
      tern::global_vector<int> both(size, 7, distribution::block_cyclic(1001));
      tern::global_vector<long> to(size, distribution::block());
      count_up(from.span(), 0);
      stolen([xs = std::as_const(from).span(), ys = both.span(), zs = to.span()] {
        const auto [x, y, z, again] =
            tern::checkout(xs, tern::read, ys, tern::read_write, zs, tern::write, xs.last(2), tern::read);
        for (std::size_t i = 0; i < x.size(); ++i) z[i] = 2L * (y[i] += x[i]);
        expect(again.back() == x.back());
        const auto five =
            tern::checkout(xs, tern::read, xs, tern::read, xs, tern::read, xs, tern::read, xs, tern::read);
        expect(counts_up(std::get<4>(five).span(), 0));
      });
      expect(counts_up(both.span(), 7) && tern::reduce(to.span(), 0L) == size * (size + 13L));
    }
  });
}

TEST_CASE("views stay open across a stolen fork that writes beside them") {
  check_run([] {
    for (const auto spread : spreads) {
      tern::global_vector<int> array(3000, 0, spread);
      const auto xs = array.span().subspan(990, 30);
      count_up(xs.first(10), 0);
      stolen([xs] {
        const auto kept = tern::checkout(xs.first(10), tern::read);
        const auto changed = tern::checkout(xs.subspan(10, 10), tern::read_write);
        std::iota(changed.begin(), changed.begin() + 5, 10);
        stolen([xs] { count_up(xs.last(10), xs[9] + 11); });
        expect(counts_up(xs.last(10), 20) && counts_up(kept.span(), 0));
        std::iota(changed.begin() + 5, changed.end(), 15);
      });
      expect(counts_up(xs, 0));
    }
  });
}

TEST_CASE("a view may be larger than the cache") {
  check_run([] {
    constexpr int size = 600'000;
    auto far = far_array(size);
    tern::global_vector<int> spread(size, distribution::block());
    for (const auto xs : {far.span(), spread.span()}) {
      count_up(xs, 0);
      stolen([xs] {
        for (int& x : tern::checkout(xs, tern::read_write)) x += 9;
      });
      expect(counts_up(xs, 9));
    }
  });
}

TEST_CASE("more views are open than the cache has room for", "[small-cache]") {
  check_run([] {
    constexpr int stride = 16'384;
    auto array = far_array(100 * stride);
    std::vector<tern::view<int, tern::access::read_write>> views(100);
    for (int i = 0; i < 100; ++i) views[i] = tern::checkout(array.span().subspan(i * stride, 4), tern::read_write);
    for (int i = 0; i < 100; ++i) views[i][3] += i;
    views.clear();
    expect(tern::on_rank(last_rank(), [xs = array.span()] { return xs[3 + 99 * stride]; }) == 99);
    for (int i = 0; i < 100; ++i) expect(array[i * stride + 3] == i);
  });
}

TEST_CASE("what the cache evicts is written back, and fetched again", "[small-cache]") {
  check_run([] {
    constexpr int piece = 500;
    constexpr int size = 800 * piece;
    auto array = far_array(size);
    const auto xs = array.span();
    const std::uint64_t written = growth_of(&tern::statistics::bytes_written, [xs] {
      for (int i = 0; i < size; i += piece) count_up(xs.subspan(i, piece), i);
    });
    const auto read_back = [xs] {
      for (int i = 0; i < size; i += piece) expect(counts_up(xs.subspan(i, piece), i));
    };
    expect(written > 0 && bytes_read_by(read_back) > 0);
  });
}

TEST_CASE("two tasks write alternate bytes of one block") {
  check_run([] {
    for (int home = 0; home < tern::rank_count(); ++home) {
      auto bytes = tern::on_rank(home, [] { return tern::global_vector<char>(301, '.'); });
      const beacon has_read = beacon::make();
      const auto write_from = [has_read, xs = bytes.span()](std::size_t first, char letter) {
        return [=] {
          expect(xs[first] == '.');  // both hold a copy of the block before either writes
          has_read.raise();
          has_read.await(std::min(2, tern::rank_count()));
          for (std::size_t i = first; i < xs.size(); i += 2) xs[i] = letter;
        };
      };
      fork_apart(write_from(0, 'a'), write_from(1, 'b'));
      const auto result = tern::checkout(bytes.span(), tern::read);
      for (std::size_t i = 0; i < result.size(); ++i) expect(result[i] == "ab"[i % 2]);
    }
  });
}

TEST_CASE("bulk copies are coherent with gets, puts and other ranks") {
  check_run([] {
    for (const auto spread : spreads) {
      tern::global_vector<int> array(30'000, 0, spread);
      stolen([xs = array.span()] {
        std::vector<int> buffer(xs.size());
        xs.front() = -1;
        xs.back() = -2;
        tern::get_nb(xs.first(10), std::span(buffer).first(10));
        tern::get_nb(xs.subspan(10), std::span(buffer).subspan(10));
        tern::flush();
        expect(buffer.front() == -1 && buffer.back() == -2 && xs[5] == 0);

        xs[6] = -3;
        std::iota(buffer.begin(), buffer.end(), 100);
        tern::put_nb(std::span(buffer), xs);
        tern::flush();
        std::ranges::fill(buffer, 0);
        expect(xs[5] == 105 && xs[6] == 106);
      });
      expect(counts_up(array.span(), 100));
    }
  });
}

TEST_CASE("prefetched data does not go stale") {
  check_run([] {
    auto array = far_array(3000);
    tern::prefetch(array.span());
    stolen([xs = array.span()] { count_up(xs, 1); });
    array[0] = 1;
    tern::prefetch(array.span());
    expect(counts_up(array.span(), 1));
  });
}

TEST_CASE("prefetch fetches a range ahead of its use", "[cached]") {
  check_run([] {
    auto array = far_array(1000);
    const auto xs = array.span();
    const auto before = tern::stats(0).bytes_read;
    tern::prefetch(xs);
    expect(tern::stats(0).bytes_read - before >= xs.size_bytes());
    expect(growth_of(&tern::statistics::cache_hits, [xs] { expect(xs[999] + xs[0] + xs[999] == 0); }) > 0);
  });
}

TEST_CASE("a frozen range can be written again once the promise is dropped") {
  check_run([] {
    tern::global_vector<int> array(3000, distribution::block());
    for (int round = 0; round < 3; ++round) {
      const auto xs = array.span();
      stolen([=] { count_up(xs, round); });
      tern::frozen promise;
      promise = tern::freeze(xs);
      for (int rank = 0; rank < tern::rank_count(); ++rank) {
        expect(tern::on_rank(rank, [=] { return counts_up(xs, round); }));
      }
    }
  });
}

TEST_CASE("freeing a frozen array ends the promise") {
  check_run([] {
    std::vector<tern::frozen> promises;
    for (int round = 0; round < 4; ++round) {
      tern::global_vector<int> array(3000, round, distribution::block());
      promises.push_back(tern::freeze(array.span()));
      expect(tern::on_rank(last_rank(), [xs = array.span()] { return xs.front().get(); }) == round);
    }
  });
}

TEST_CASE("only a frozen range stays in the cache across a stolen join", "[cached]") {
  check_run([] {
    const auto bytes_read_again = [](tern::global_span<int> xs) {
      const auto read = [xs] { expect(tern::checkout(xs.subspan(1000, 100), tern::read).back() == 0); };
      read();
      stolen([] {});
      return bytes_read_by(read);
    };
    expect(bytes_read_again(far_array(2048).span()) > 0);
    auto array = far_array(2048);
    const tern::frozen promise = tern::freeze(array.span());
    expect(bytes_read_again(array.span()) == 0);
  });
}

TEST_CASE("stats count a miss, then hits, and the bytes that move", "[cached]") {
  check_run([] {
    auto array = far_array(500);
    const auto xs = array.span();
    const tern::statistics start = tern::stats(0);
    for (int i = 0; i < 10; ++i) expect(xs[0] == 0);
    count_up(xs, 0);
    tern::on_rank(last_rank(), [] {});
    const tern::statistics end = tern::stats(0);
    expect(end.cache_misses - start.cache_misses == 1 && end.cache_hits - start.cache_hits == 9);
    expect(end.bytes_read > start.bytes_read);
    expect(end.bytes_written - start.bytes_written == xs.size_bytes());
  });
}

TEST_CASE("TERN_CACHE decides when a get and a put reach the network", "[nodes]") {
  const char* setting = std::getenv("TERN_CACHE");
  const std::string policy = setting == nullptr ? "write-back" : setting;
  check_run([&policy] {
    auto array = far_array(500);
    const auto xs = array.span();
    expect(bytes_read_by([xs] { expect(xs[0] == 0); }) > 0);
    expect((bytes_read_by([xs] { expect(xs[0] == 0); }) > 0) == (policy == "off"));
    const tern::serial_scope nothing_leaves;
    expect((growth_of(&tern::statistics::bytes_written, [xs] { xs[0] = 1; }) == 0) == (policy == "write-back"));
  });
}

TEST_CASE("on one node, global memory is reached without the cache or the network", "[one-node]") {
  check_run([] {
    auto array = far_array(50'000);
    const tern::statistics start = tern::stats();
    count_up(array.span(), 0);
    expect(stolen([xs = array.span()] { return counts_up(xs, 0); }));
    const tern::statistics end = tern::stats();
    expect(end.cache_hits + end.cache_misses == 0);
    expect(end.bytes_read == start.bytes_read && end.bytes_written == start.bytes_written);
  });
}

}  // namespace test
