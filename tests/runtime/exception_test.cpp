#include <any>
#include <system_error>

#include "support.hpp"

namespace test {
namespace {

struct custom_error : std::out_of_range {
  using std::out_of_range::out_of_range;
};

struct not_an_exception {};

template <class... Exception>
void expect_type_and_message() {
  (expect_throw<Exception>("from afar", [] { stolen([] { throw Exception("from afar"); }); }), ...);
}

template <class... Exception>
void expect_type() {
  (expect_throw<Exception>(Exception().what(), [] { stolen([] { throw Exception(); }); }), ...);
}

template <class Thrown, class Action>
std::optional<Thrown> caught(Action action) {
  try {
    action();
  } catch (const Thrown& thrown) {
    return thrown;
  }
  return std::nullopt;
}

struct raises_when_destroyed {
  beacon destroyed;
  ~raises_when_destroyed() { destroyed.raise(); }
};

void throw_from_depth(int depth, beacon destroyed) {
  const raises_when_destroyed local{destroyed};
  if (depth == 0) throw std::domain_error("at the bottom");
  tern::on_rank(next_rank(), [=] { throw_from_depth(depth - 1, destroyed); });
}

}  // namespace

TEST_CASE("a stolen task's exception keeps its standard type and its message") {
  check_run([] {
    expect_type_and_message<std::logic_error, std::invalid_argument, std::domain_error, std::length_error,
                            std::out_of_range, std::runtime_error, std::range_error, std::overflow_error,
                            std::underflow_error, std::ios_base::failure, tern::error>();
    expect_type<std::exception, std::bad_alloc, std::bad_cast, std::bad_any_cast, std::bad_optional_access,
                std::bad_variant_access, std::bad_function_call>();
    expect_throw<std::out_of_range>("derived", [] { stolen([] { throw custom_error("derived"); }); });

    const auto make = [] { return std::system_error(std::make_error_code(std::errc::timed_out), "the oven"); };
    const auto thrown = caught<std::system_error>([=] { stolen([=] { throw make(); }); });
    expect(thrown && thrown->code() == std::errc::timed_out && std::string_view(thrown->what()) == make().what());
  });
}

TEST_CASE("what is no standard exception comes back as itself or by name", "[ranks]") {
  check_run([] {
    expect(caught<int>([] { stolen([] { throw 42; }); }) == 42);
    expect(caught<std::string>([] { stolen([] { throw std::string("text"); }); }) == "text");
    expect_throw<tern::error>("not_an_exception", [] { stolen([] { throw not_an_exception(); }); });
  });
}

TEST_CASE("an exception from the first closure waits for the stolen second", "[ranks]") {
  check_run([] {
    const beacon unwinding = beacon::make();
    tern::global_vector<int> written(1, 0);
    const auto first = [=] {
      const raises_when_destroyed local{unwinding};
      throw custom_error("first");
    };
    const auto second = [unwinding, to = written.data()] {
      unwinding.await();
      to.put(7);
      return std::string(100, 'r');
    };
    expect_throw<custom_error>("first", [=] { fork_apart(first, second); });
    expect(written[0] == 7);
  });
}

TEST_CASE("an exception from the first closure skips a second that nobody took") {
  check_run([] {
    const beacon ran = beacon::make();
    const tern::serial_scope calls;
    expect_throw<custom_error>(
        "first", [=] { tern::parallel_invoke([] { throw custom_error("first"); }, [=] { ran.raise(); }); });
    expect(ran.count() == 0);
  });
}

TEST_CASE("the leftmost exception wins, though it is thrown last", "[ranks]") {
  check_run([] {
    const beacon thrown = beacon::make();
    const auto fails = [thrown](int number) {
      return [=] {
        const raises_when_destroyed local{thrown};
        throw std::runtime_error("closure " + std::to_string(number));
      };
    };
    const auto fails_later = [=] {
      thrown.await();
      fails(1)();
    };
    expect_throw<std::runtime_error>("closure 1", [=] { tern::parallel_invoke(fails_later, fails(2)); });
    expect_throw<std::runtime_error>(
        "closure 2", [=] { tern::parallel_invoke([=] { thrown.await(5); }, fails(2), fails(3), fails(4)); });
  });
}

TEST_CASE("a loop throws the exception of its lowest failing index") {
  check_run([] {
    const auto map = [](int i) { return i >= 700 && i % 100 == 0 ? throw std::range_error(std::to_string(i)) : i; };
    expect_throw<std::range_error>("700", [=] { tern::parallel_for(0, 1500, map); });
    expect_throw<std::range_error>("700", [=] { (void)tern::parallel_reduce(0, 1500, 0, map, std::plus()); });
  });
}

TEST_CASE("an exception unwinds through frames on several ranks") {
  check_run([] {
    const beacon destroyed = beacon::make();
    expect_throw<std::domain_error>("at the bottom", [=] { throw_from_depth(9, destroyed); });
    expect(destroyed.count() == 10);
  });
}

TEST_CASE("a handler that forks keeps its exception, which other threads do not see") {
  const auto handle_and_fork = [] {
    try {
      throw custom_error("handled");
    } catch (const custom_error&) {
      const int home = tern::rank();
      const bool leaked = stolen([home] {
        return tern::on_rank(home, [] { return tern::rank_count() > 1 && std::current_exception() != nullptr; });
      });
      expect(!leaked && tern::rank() == home);
      throw;
    }
  };
  check_run([=] { expect_throw<std::out_of_range>("handled", [=] { stolen(handle_and_fork); }); });
}

}  // namespace test
