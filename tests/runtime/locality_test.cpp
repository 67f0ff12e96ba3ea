// Uneven distributions, near, on_every_rank, per_rank, and the arrays of an MPI program.

#include <numeric>

#include "support.hpp"

namespace test {
namespace {

using tern::distribution;

std::vector<int> owners_of(auto span) {
  std::vector<int> owners;
  for (auto at = span.begin(); at != span.end(); ++at) owners.push_back(at.owner());
  return owners;
}

/// Rank 1, if there is one, gets nothing.
std::size_t uneven_count(int rank) { return rank == 1 ? 0 : 5 + 3 * rank; }

TEST_CASE("an array takes its owners from counts, or from another array") {
  check_run([] {
    std::vector<std::size_t> counts;
    std::vector<int> expected;
    for (int rank = 0; rank < tern::rank_count(); ++rank) {
      counts.push_back(uneven_count(rank));
      expected.insert(expected.end(), counts.back(), rank);
    }
    tern::global_vector<int> uneven(expected.size(), 4, distribution::counts(counts));
    expect(owners_of(uneven.span()) == expected && tern::reduce(uneven.span(), 0UL) == 4 * expected.size());

    tern::global_vector<short> cyclic(100, distribution::block_cyclic(7));
    tern::global_vector<char> block(101, distribution::block());
    const auto elsewhere = tern::on_rank(last_rank(), [] { return tern::global_vector<long>(9); });
    const auto expect_alike = [](auto model) {
      const tern::global_vector<std::array<int, 3>> alike(model.size(), distribution::like(model));
      expect(owners_of(alike.span()) == owners_of(model));
    };
    expect_alike(uneven.span().subspan(2));
    expect_alike(cyclic.span());
    expect_alike(cyclic.span().subspan(8, 5));
    expect_alike(block.span().subspan(30, 60));
    expect_alike(elsewhere.span());

    expect_throw<std::invalid_argument>("add up", [&] { tern::global_vector<int>(3, distribution::counts(counts)); });
    expect_throw<std::invalid_argument>("counts for", [] { tern::global_vector<int>(3, distribution::counts({})); });
    expect_throw<std::invalid_argument>("like one of 101",
                                        [&] { tern::global_vector<int>(3, distribution::like(block.span())); });
  });
}

TEST_CASE("first_owned walks exactly a rank's elements") {
  check_run([] {
    const tern::global_vector<int> cyclic(100, distribution::block_cyclic(7));
    const auto range = cyclic.span().subspan(3, 90);
    std::vector<int> walked(range.size(), -1);
    for (int rank = 0; rank < tern::rank_count(); ++rank) {
      for (auto run = tern::first_owned(range, rank); !run.empty();
           run = tern::first_owned(decltype(range)(run.end(), range.end()), rank)) {
        std::fill_n(walked.begin() + (run.begin() - range.begin()), run.size(), rank);
      }
    }
    expect(walked == owners_of(range));
    if (tern::rank_count() > 1) expect_throw<std::invalid_argument>("consecutive", [&] { (void)tern::local(range); });
  });
}

TEST_CASE("near starts either closure on the owner of its data") {
  check_run([] {
    const tern::global_vector<int> one_each(tern::rank_count(), distribution::block());
    const auto last = one_each.span().end() - 1;
    const auto where = [] { return tern::rank(); };
    expect(std::get<0>(tern::parallel_invoke(tern::near(last, where))) == last_rank());
    expect(std::get<1>(tern::parallel_invoke([] {}, tern::near(last, where))) == last_rank());
    expect(tern::near(tern::global_ptr<int>(), where)() == 0);
    expect_throw<std::range_error>("far", [last] { tern::near(last, [] { throw std::range_error("far"); })(); });
  });
}

TEST_CASE("an idle rank takes a task that waits near a busy one", "[ranks]") {
  check_run([] {
    const tern::global_vector<int> one_each(tern::rank_count(), distribution::block());
    const auto last = one_each.span().end() - 1;
    const beacon busy = beacon::make();
    const beacon done = beacon::make();
    const auto [waited, occupied] = tern::parallel_invoke(
        [=] {
          busy.await();
          return tern::near(last, [done] {
            done.raise();
            return tern::rank();
          })();
        },
        tern::near(last, [=] {
          busy.raise();
          done.await();
          return tern::rank();
        }));
    expect(waited != occupied);
  });
}

TEST_CASE("on_every_rank runs on all ranks at once, whichever rank calls it") {
  check_run([] {
    tern::on_rank(last_rank(), [] {
      const beacon arrived = beacon::make();
      const std::vector<std::string> names = tern::on_every_rank([arrived] {
        arrived.raise();
        arrived.await(tern::rank_count());
        return std::to_string(tern::rank());
      });
      expect(std::ssize(names) == tern::rank_count());
      for (int rank = 0; rank < tern::rank_count(); ++rank) expect(names[rank] == std::to_string(rank));
    });
  });
}

TEST_CASE("the forks of on_every_rank's closure are calls, so that it may block in a collective") {
  check_run([] {
    const tern::global_vector<int> ones(100'000, 1);
    tern::on_every_rank([xs = ones.span(), arrived = beacon::make()] {
      const int own = tern::rank();
      tern::parallel_for(0, 100, [own](int /*step*/) { expect(tern::rank() == own); });
      expect(tern::reduce(xs, 0) == 100'000);
      arrived.raise();
      arrived.await(tern::rank_count());
    });
  });
}

TEST_CASE("per_rank keeps a value on each rank, and combines them in order") {
  check_run([] {
    const tern::per_rank<std::vector<int>> seen({-1});
    tern::on_every_rank([seen = seen.ref()] { seen.local().push_back(tern::rank()); });
    std::vector<int> expected;
    for (int rank = 0; rank < tern::rank_count(); ++rank) expected.insert(expected.end(), {-1, rank});
    expect(expected == seen.combine([](std::vector<int> left, const std::vector<int>& right) {
      left.insert(left.end(), right.begin(), right.end());
      return left;
    }));

    const tern::per_rank<long> sum;
    tern::parallel_for(0, 1000, [sum = sum.ref()](int i) { sum.local() += i; });
    expect(sum.combine(std::plus<>()) == 499'500);
  });
}

TEST_CASE("from_local joins uneven parts, which live across runs and come back by local") {
  std::vector<int> mine(uneven_count(tern::rank()));
  int before = 0;
  for (int rank = 0; rank < tern::rank(); ++rank) before += static_cast<int>(uneven_count(rank));
  std::iota(mine.begin(), mine.end(), before);
  const auto all = tern::from_local(mine);
  for (int run = 0; run < 2; ++run) {
    check_run([xs = all.span(), run] {
      tern::parallel_for(0, xs.size(), [=](std::size_t i) {
        expect(xs[i] == static_cast<int>(i) + 100 * run);
        xs[i] = xs[i] + 100;
      });
    });
  }
  for (int& each : mine) each += 200;
  CHECK(std::ranges::equal(tern::local(all.span()), mine));
  CHECK(tern::from_local(std::vector<int>()).size() == 0);
  CHECK_THROWS_AS(tern::collective_array<char>(std::size_t{1} << 50), std::bad_alloc);
}

}  // namespace
}  // namespace test
