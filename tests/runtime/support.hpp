#pragma once

#include <catch2/catch.hpp>
#include <functional>
#include <string_view>
#include <tern/tern.hpp>

#include "beacon.hpp"

/// A case that needs something of its job says so in a tag, and `run_suite.py` leaves it out elsewhere.
/// Tern reports a task that has to stay on its rank; the cases make such tasks only in namespaces named `stays_home`.
namespace test {

/// Gives the cases their runtime and their beacons while it lives. Collective.
class job {
 public:
  explicit job(tern::runtime& runtime);
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  ~job();

 private:
  beacon_board board_;
};

tern::runtime& runtime();
/// Runs the Catch2 cases that the arguments select. Each rank's summary is one write, so that ranks do not mix theirs.
int run_cases(int argc, char** argv);

/// Runs `root` as the root task. Each rank then asserts that no expectation failed on it.
void check_run(const std::function<void()>& root);

struct place {
  const char* file;
  int line;
};
constexpr place here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }

/// The assertion of tasks, where Catch2's cannot be. It leaves nothing on the stack that would hold a thread.
void expect(bool holds, place where = here());
/// Expects `action` to throw what `is_right_type` accepts, with `words` in its message.
void expect_throw(bool (*is_right_type)(const std::exception*), std::string_view words,
                  const std::function<void()>& action, place where);

template <class Exception>
void expect_throw(std::string_view words, const std::function<void()>& action, place where = here()) {
  expect_throw([](const std::exception* thrown) { return dynamic_cast<const Exception*>(thrown) != nullptr; }, words,
               action, where);
}

inline int last_rank() { return tern::rank_count() - 1; }
inline int next_rank() { return (tern::rank() + 1) % tern::rank_count(); }

/// Holds this rank's worker until `started` is raised, which thus takes a thief. One rank alone does not wait.
void await_thief(beacon started);

/// A fork whose second closure is stolen, if there is another rank. That rank has to become idle.
template <class First, class Second>
auto fork_apart(First first, Second second) {
  const beacon started = beacon::make();
  return tern::parallel_invoke(
      [started, &first] {
        await_thief(started);
        return first();
      },
      [started, second] {
        started.raise();
        return second();
      });
}

/// Runs `closure` as a stolen task.
template <class Closure>
auto stolen(Closure closure) {
  return std::get<1>(fork_apart([] {}, closure));
}

inline std::uint64_t own_refusals() { return tern::stats(tern::rank()).refusals; }

/// Forks `second`, and holds the fork open until a thief has asked for it in vain.
template <class Second>
auto refused(Second second) {
  const std::uint64_t before = own_refusals();
  const auto wait = [before] {
    await_condition([before] { return tern::rank_count() == 1 || own_refusals() > before; });
  };
  return std::get<1>(tern::parallel_invoke(wait, std::move(second)));
}

}  // namespace test
