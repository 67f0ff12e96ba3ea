// User code that runs as a task ends, and what a task leaves behind.

#include <memory>

#include "support.hpp"

namespace test {
namespace {

struct owning_error : std::runtime_error {
  owning_error() : std::runtime_error("owning"), data(std::make_shared<tern::global_vector<int>>(100'000)) {}
  std::shared_ptr<tern::global_vector<int>> data;
};

TEST_CASE("the destructor of a stolen task's exception may call Tern") {
  check_run([] { expect_throw<std::runtime_error>("owning", [] { stolen([] { throw owning_error(); }); }); });
}

struct calls_home {
  calls_home() = default;
  calls_home(const calls_home&) = default;
  ~calls_home() {
    if (tern::rank() != 0) tern::on_rank(0, [] { return 1.5; });
  }
  template <class Archive>
  void serialize(Archive& /*archive*/) {}
};

TEST_CASE("a result survives the joins of its task's destructors") {
  check_run([] {
    expect(tern::on_rank(last_rank(), tern::task([](const calls_home&) { return 42L; }, calls_home())) == 42);
  });
}

TEST_CASE("an unflushed window transfer holds its thread", "[moves]") {
  static tern::window* own = nullptr;
  tern::window window(8);
  own = &window;
  check_run([] {
    tern::on_rank(last_rank(), [] {
      std::array<std::byte, 8> buffer{};
      own->get_nb(0, 0, buffer);
      expect(!tern::migrate_to(0));
      own->flush();
    });
  });
  own = nullptr;
}

int bounce(int times) {
  return times == 0 ? 0 : 1 + tern::on_rank(tern::rank() == 0 ? 1 : 0, [times] { return bounce(times - 1); });
}

TEST_CASE("on_rank nests deeper than a rank has stacks for stolen tasks", "[ranks][one-node]") {
  check_run([] { expect(bounce(1700) == 1700); });
}

namespace stays_home {

/// Hides its pointer from the compiler.
class handle {
 public:
  handle() {}  // NOLINT(modernize-use-equals-default): a constexpr constructor would give the pointer away
  explicit handle(const int* to) : to_(to) {}
  [[nodiscard]] int get() const { return *to_; }

 private:
  const int* to_ = nullptr;
};

TEST_CASE("the elements of a vector are scanned for private pointers", "[ranks]") {
  check_run([] {
    const auto value = std::make_unique<int>(100);
    const auto read_first =
        tern::task([](const std::vector<handle>& all) { return all[0].get(); }, std::vector{handle(value.get())});
    expect_throw<std::invalid_argument>("only rank 0 has", [&] { tern::on_rank(1, read_first); });
    expect_throw<std::logic_error>("holds a pointer", [] {
      tern::on_rank(1, [] {
        static int of_this_rank = 1;
        return std::vector{handle(&of_this_rank)};
      });
    });
  });
}

}  // namespace stays_home
}  // namespace
}  // namespace test
