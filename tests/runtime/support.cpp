#include "support.hpp"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "tests/support/catch_runner.hpp"

namespace test {
namespace {

tern::runtime* current_runtime = nullptr;
/// The expectations that failed on this rank, a line each.
std::string failures;

[[gnu::noinline]] void fail(place where, std::string_view what) {
  constexpr std::size_t longest_report = 2000;
  if (failures.size() > longest_report) return;
  failures += fmt::format("{}:{} on rank {}: {}\n", where.file, where.line, tern::rank(), what);
}

}  // namespace

job::job(tern::runtime& runtime) : board_(runtime) { current_runtime = &runtime; }

job::~job() { current_runtime = nullptr; }

tern::runtime& runtime() { return *current_runtime; }

int run_cases(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  return run_catch(argc, argv);
}

void check_run(const std::function<void()>& root) {
  CHECK_NOTHROW(runtime().run(root));
  INFO(failures);
  const bool expectations_held = std::exchange(failures, {}).empty();
  CHECK(expectations_held);
}

void expect(bool holds, place where) {
  if (!holds) fail(where, "false");
}

void expect_throw(bool (*is_right_type)(const std::exception*), std::string_view words,
                  const std::function<void()>& action, place where) {
  try {
    action();
    fail(where, "nothing was thrown");
  } catch (const std::exception& thrown) {
    if (is_right_type(&thrown) && std::string_view(thrown.what()).find(words) != std::string_view::npos) return;
    fail(where, fmt::format("a {} was thrown: {}", typeid(thrown).name(), thrown.what()));
  }
}

void await_thief(beacon started) {
  if (tern::rank_count() == 1) return;
  started.await();
  expect(started.last_raiser() != tern::rank());
}

}  // namespace test
