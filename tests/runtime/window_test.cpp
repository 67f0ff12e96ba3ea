#include <algorithm>
#include <cstring>

#include "support.hpp"

namespace test {
namespace {

using tern::atomic_op;

std::vector<std::byte> pattern(std::size_t size, int rank) {
  std::vector<std::byte> bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>(i % 251 + rank);
  return bytes;
}

/// Applies every operation to the word at `offset` of the next rank, and returns what each found.
template <class Word>
std::vector<Word> apply_each_operation(tern::window& window, std::size_t offset) {
  const auto apply = [&](atomic_op op, Word operand = 0, Word expected = 0) {
    return window.atomic<Word>(op, next_rank(), offset, operand, expected);
  };
  return {apply(atomic_op::exchange, 12),
          apply(atomic_op::add, -2),
          apply(atomic_op::compare_exchange, 99, 11),
          apply(atomic_op::compare_exchange, 7, 10),
          apply(atomic_op::bit_and, 13),
          apply(atomic_op::bit_or, 9),
          apply(atomic_op::bit_xor, -1),
          apply(atomic_op::load)};
}

/// A task finds its rank's window here.
tern::window* own_window = nullptr;

}  // namespace

TEST_CASE("windows of different sizes carry gets and puts", "[window]") {
  const auto size_on = [](int rank) { return std::size_t{70'001} + 1000 * rank; };
  tern::window made(size_on(tern::rank()));
  tern::window window(std::move(made));
  CHECK(window.size(next_rank()) == size_on(next_rank()));
  CHECK(std::ranges::equal(window.local(), std::vector<std::byte>(size_on(tern::rank()))));
  tern::barrier();

  const auto sent = pattern(size_on(next_rank()), next_rank());
  window.put_nb(std::span(sent).first(3), next_rank(), 0);
  window.put_nb(std::span(sent).subspan(3), next_rank(), 3);
  window.flush(next_rank());
  tern::barrier();
  CHECK(std::ranges::equal(window.local(), pattern(size_on(tern::rank()), tern::rank())));

  std::vector<std::vector<std::byte>> received(tern::rank_count());
  std::vector<std::vector<std::byte>> expected(tern::rank_count());
  for (int rank = 0; rank < tern::rank_count(); ++rank) {
    expected[rank] = pattern(size_on(rank), rank);
    received[rank].resize(size_on(rank));
    window.get_nb(rank, 0, received[rank]);
  }
  window.flush();
  CHECK((received == expected));
}

TEST_CASE("window atomics return the old word, and lose no update", "[window]") {
  tern::window window(24);
  CHECK((apply_each_operation<std::int32_t>(window, 4) == std::vector<std::int32_t>{0, 12, 10, 10, 7, 5, 13, -14}));
  CHECK((apply_each_operation<std::int64_t>(window, 8) == std::vector<std::int64_t>{0, 12, 10, 10, 7, 5, 13, -14}));
  for (int i = 0; i < 50; ++i) window.atomic(atomic_op::add, 0, 16, 1L);
  tern::barrier();
  CHECK(window.atomic<long>(atomic_op::load, 0, 16) == 50 * tern::rank_count());
}

TEST_CASE("a window checks ranks, ranges and alignment", "[window]") {
  tern::window window(tern::rank() == 0 ? 16 : 0);
  check_run([&window] {
    std::array<std::byte, 8> word{};
    expect_throw<std::out_of_range>("past the end", [&] { window.get_nb(0, 9, word); });
    expect_throw<std::out_of_range>("past the end", [&] { window.put_nb(word, last_rank(), SIZE_MAX); });
    expect_throw<std::out_of_range>("past the end", [&] { window.atomic<long>(atomic_op::load, 0, 16); });
    expect_throw<std::invalid_argument>("offset 4", [&] { window.atomic<long>(atomic_op::load, 0, 4); });
    expect_throw<std::out_of_range>("no rank -1", [&] { window.flush(-1); });
    expect_throw<std::out_of_range>("no rank", [&] { (void)window.size(tern::rank_count()); });
  });
}

TEST_CASE("a window is reached while its rank is inside a leaf", "[window][ranks]") {
  tern::window window(16);
  own_window = &window;
  check_run([] {
    const auto* words = reinterpret_cast<const volatile long*>(own_window->local().data());
    const auto leaf = [words] { await_condition([words] { return words[0] == 5 && words[1] == 6; }); };
    fork_apart(leaf, [] {
      const long six = 6;
      expect(own_window->atomic(atomic_op::add, 0, 0, 5L) == 0);
      own_window->put_nb(std::as_bytes(std::span(&six, 1)), 0, 8);
      own_window->flush();
    });
  });
}

}  // namespace test
