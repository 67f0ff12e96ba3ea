// on_rank, migrate_to, threads that move unasked, and ranks that answer while they compute.

#include <cfenv>
#include <numeric>

#include "arrays.hpp"
#include "support.hpp"

namespace test {
namespace {

/// Runs `closure` on a new thread of the last rank. Only the root task's thread is barred from moving.
template <class Closure>
auto on_new_thread(Closure closure) {
  return tern::on_rank(last_rank(), closure);
}

/// Calls `innermost` below `depth` frames, each with a canary, an array and a pointer into the frame above.
template <class Innermost>
[[gnu::noinline]] void with_locals(int depth, const volatile int* above, Innermost innermost) {
  std::array<volatile int, 16> locals{};
  for (volatile int& local : locals) local = depth;
  if (depth == 0) {
    innermost();
  } else {
    with_locals(depth - 1, locals.data(), innermost);
  }
  for (const volatile int& local : locals) expect(local == depth);
  expect(above == nullptr || *above == depth + 1);
}

void expect_to_stay(place where = here()) {
  const int home = tern::rank();
  const std::uint64_t refusals = tern::stats(home).refusals;
  expect(!tern::migrate_to(next_rank()) && tern::rank() == home, where);
  expect(tern::stats(home).refusals > refusals, where);
}

/// In each phase a thread waits at a join, and its rank is then kept busy until the thread has resumed: elsewhere.
struct eviction {
  static constexpr int phases = 5;

  /// On the root task.
  void occupy_each_rank_in_turn() const {
    for (int phase = 1; phase <= phases; ++phase) {
      resumed.await(phase);
      dispatching.raise();
      tern::on_rank(resumed.last_raiser(), [*this, phase] {
        occupied.raise();
        resumed.await(phase + 1);
      });
    }
  }

  void run_phases(tern::global_span<int> xs) const {
    resumed.raise();
    for (int phase = 1; phase <= phases; ++phase) {
      const int before = tern::rank();
      // The child must not take rank 0 before the root task has had its turn.
      if (before != 0) dispatching.await(phase);
      xs[phase] = phase;
      const int doubled = stolen([*this, phase, xs] {
        occupied.await(phase);
        xs[0] = xs[0] + xs[phase];
        return 2 * phase;
      });
      expect(tern::rank() != before && doubled == 2 * phase && xs[0] == phase * (phase + 1) / 2);
      resumed.raise();
    }
  }

  beacon resumed = beacon::make();
  beacon dispatching = beacon::make();
  beacon occupied = beacon::make();
};

}  // namespace

TEST_CASE("on_rank runs a closure on each rank and returns its result") {
  check_run([] {
    for (int target = 0; target < tern::rank_count(); ++target) {
      expect(tern::on_rank(target, [] { return tern::rank(); }) == target);
      const auto sign = [](const std::string& text) { return text + std::to_string(tern::rank()); };
      expect(tern::on_rank(target, tern::task(sign, std::string(30, 's'))) ==
             std::string(30, 's') + std::to_string(target));
      expect(tern::on_rank(target, [] { return tern::on_rank(0, [] { return tern::rank(); }); }) == 0);
    }
  });
}

TEST_CASE("a closure that on_rank placed stays there across stolen joins") {
  check_run([] {
    on_new_thread([] {
      for (int round = 0; round < 5; ++round) {
        stolen([] {});
        expect(tern::rank() == last_rank());
      }
    });
  });
}

TEST_CASE("migrate_to takes a thread round the ranks, with its locals, writes and rounding mode", "[moves]") {
  check_run([] {
    tern::global_vector<int> visits(1, 0);
    const std::uint64_t before = tern::stats().migrations;
    const auto tour = [counter = visits.data()] {
      std::fesetround(FE_DOWNWARD);
      for (int hop = 0; hop < 2 * tern::rank_count(); ++hop) {
        const int target = next_rank();
        expect(tern::migrate_to(target) && tern::rank() == target);
        expect(counter.get() == hop && std::fegetround() == FE_DOWNWARD);
        counter.put(hop + 1);
      }
    };
    on_new_thread([tour] { with_locals(20, nullptr, tour); });
    expect(visits[0] == 2 * tern::rank_count());
    expect(tern::stats().migrations - before == 2U * tern::rank_count());
  });
}

TEST_CASE("a thread moves with a fork open, and throws on its new rank", "[moves]") {
  check_run([] {
    const auto move_and_throw = [] {
      const auto [moved, answer] = fork_apart([] { return tern::migrate_to(0); }, [] { return 42; });
      expect(moved && answer == 42 && tern::rank() == 0);
      throw std::length_error("after moving");
    };
    expect_throw<std::length_error>("after moving", [=] { on_new_thread(move_and_throw); });
  });
}

TEST_CASE("the root task and main are on their own rank already, and go to no other") {
  const auto only_to_own_rank = [] {
    const int home = tern::rank();
    return tern::migrate_to(home) && tern::migrate_to(next_rank()) == (tern::rank_count() == 1) && tern::rank() == home;
  };
  CHECK(only_to_own_rank());
  CHECK(runtime().run(only_to_own_rank));
}

TEST_CASE("a thread does not move while it holds something of its rank", "[moves]") {
  check_run([] {
    tern::global_vector<int> array(100, 1);
    on_new_thread([] {
      const std::vector<int> held(100, 1);
      expect_to_stay();
      expect(std::accumulate(held.begin(), held.end(), 0) == 100);
    });
    on_new_thread([xs = array.span()] {
      const auto view = tern::checkout(xs, tern::read);
      expect_to_stay();
    });
    on_new_thread([xs = array.span()] {
      std::array<int, 100> copy{};
      tern::get_nb(xs, std::span<int>(copy));
      expect_to_stay();
      tern::flush();
      expect(copy.back() == 1 && tern::migrate_to(0));
    });
    on_new_thread([] {
      {
        const tern::serial_scope calls;
        expect_to_stay();
      }
      expect(tern::migrate_to(0));
    });
    on_new_thread([] {
      try {
        throw std::exception();
      } catch (const std::exception&) {
        expect_to_stay();
      }
    });
  });
}

TEST_CASE("a thread resumes on another rank after each join, unasked and with its locals", "[moves]") {
  check_run([] {
    const eviction scene;
    tern::global_vector<int> sums(eviction::phases + 1, 0);
    const std::uint64_t before = tern::stats().migrations;
    fork_apart([scene] { scene.occupy_each_rank_in_turn(); },
               [scene, xs = sums.span()] { with_locals(10, nullptr, [=] { scene.run_phases(xs); }); });
    expect(tern::stats().migrations - before >= eviction::phases);
  });
}

TEST_CASE("with address randomisation on, tasks are stolen and threads stay", "[randomised]") {
  check_run([] {
    expect(stolen([] { return tern::rank() != 0 && !tern::migrate_to(0); }));
    expect(tern::stats().migrations == 0);
  });
}

TEST_CASE("two leaves that never call Tern run at the same time", "[ranks]") {
  check_run([] {
    const beacon arrived = beacon::make();
    const auto meet = [arrived] {
      arrived.raise();
      arrived.await(2);
      return tern::rank();
    };
    const auto [left, right] = tern::parallel_invoke(meet, meet);
    expect(left != right);
  });
}

TEST_CASE("a rank answers while it is inside a leaf", "[ranks]") {
  check_run([] {
    const beacon inside = beacon::make();
    const beacon answered = beacon::make();
    tern::global_vector<int> array(50'000, tern::distribution::local());
    count_up(array.span(), 0);
    const auto leaf = [=] {
      inside.raise();
      answered.await();
    };
    fork_apart(leaf, [=, xs = array.span()] {
      tern::on_rank(last_rank(), [=] {
        inside.await();
        expect(xs[7] == 7 && counts_up(xs, 0));
        const std::vector<int> fresh(xs.size(), -1);
        tern::put_nb(std::span(fresh), xs);
        tern::flush();
        const tern::global_vector<int> spread(1000, 3, tern::distribution::block());
        expect(spread[0] == 3 && tern::stats(0).bytes_sent > 0);
        answered.raise();
      });
    });
    expect(array[49'999] == -1);
  });
}

}  // namespace test
