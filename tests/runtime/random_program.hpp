#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace test {

/// A fork-join program drawn from a seed. A task has a range that it alone may write and a range that nobody writes,
/// and divides them among its children, so the program has no race. It returns a digest of all that it read.
/// `Machine` supplies the memory and the forks; what the program draws does not depend on it.
template <class Machine>
class random_program {
 public:
  using byte = std::uint8_t;
  using range = typename Machine::range;
  using digest = std::uint64_t;

  /// A task that has yet to start.
  struct task {
    digest operator()() const { return random_program(*this).run(); }

    std::uint32_t seed;
    int depth;
    range own;
    range shared;
  };

 private:
  static constexpr int steps = 7;

  explicit random_program(const task& self) : self_(self), random_(self.seed) {}

  digest run() {
    for (int step = 0; step < steps; ++step) {
      if (self_.depth > 0 && below(5) < 2) {
        start_children();
      } else {
        touch_memory();
      }
    }
    return digest_;
  }

  void touch_memory() {
    const range target = part_of(self_.own);
    const range source = part_of(below(2) == 0 ? self_.own : self_.shared);
    switch (below(9)) {
      case 0:
        for (std::size_t i = 0; i < source.size(); i += 1 + source.size() / 5) mix(static_cast<byte>(source[i]));
        return;
      case 1:
        for (std::size_t i = 0; i < target.size(); i += 2 + target.size() / 9) target[i] = fresh_byte();
        return;
      case 2:
        return absorb(Machine::read(source));
      case 3:
        return fill(Machine::write(target));
      case 4:
        return scramble(Machine::read_write(target));
      case 5: {
        const auto [from, to] = Machine::read_and_read_write(part_of(self_.shared), target);
        for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) to[i] ^= from[i];
        return;
      }
      case 6:
        return absorb(Machine::bulk_get(source));
      case 7: {
        std::vector<byte> values(target.size());
        fill(std::span(values));
        return Machine::bulk_put(values, target);
      }
      default:
        return Machine::prefetch(source);
    }
  }

  void start_children() {
    const std::size_t cut = below(self_.own.size() + 1);
    const range low = self_.own.first(cut);
    const range high = self_.own.subspan(cut);
    switch (below(7)) {
      case 0:
        return mix(Machine::on_rank(below(1000), child(self_.own, self_.shared)));
      case 1: {
        [[maybe_unused]] const auto promise = Machine::freeze(low);
        return fork(high, low);
      }
      case 2: {
        const auto open = Machine::read_write(part_of(low));
        scramble(open);
        fork(high, self_.shared);
        return scramble(open);
      }
      case 3:
        return use_scratch();
      case 4:
        Machine::try_to_move(below(1000));
        return fork(low, high);
      default:
        return fork(self_.own, self_.shared);
    }
  }

  /// Allocates on one rank, forks, and frees on another.
  void use_scratch() {
    const std::size_t size = 1 + below(std::size_t{1} << below(17));
    const std::size_t shape = below(1000);
    const range scratch = Machine::allocate(size, shape, fresh_byte());
    fork(scratch, self_.own);
    absorb(Machine::read(scratch));
    if (below(2) == 0) fill(Machine::write(scratch));
    Machine::deallocate(scratch, below(1000));
  }

  void fork(range own, range shared) {
    const std::size_t cut = below(own.size() + 1);
    const task left = child(own.first(cut), shared);
    const task right = child(own.subspan(cut), shared);
    const auto [first, second] = Machine::fork(left, right);
    mix(first);
    mix(second);
  }

  task child(range own, range shared) { return {static_cast<std::uint32_t>(random_()), self_.depth - 1, own, shared}; }

  /// Of any order of size, and often at an end, where another task's bytes lie next to it.
  range part_of(range whole) {
    const std::size_t size = std::min(whole.size(), below((std::size_t{2} << below(16)) + 1));
    const std::size_t slack = whole.size() - size;
    const std::size_t side = below(4);
    return whole.subspan(side == 0 ? 0 : side == 1 ? slack : below(slack + 1), size);
  }

  void absorb(const auto& bytes) {
    for (const byte each : bytes) mix(each);
  }
  void fill(const auto& bytes) {
    byte next = fresh_byte();
    for (byte& each : bytes) each = next += 7;
  }
  void scramble(const auto& bytes) {
    const byte added = fresh_byte();
    for (byte& each : bytes) each = each * 5 + added;
  }

  void mix(digest value) { digest_ = (digest_ + value + 1) * 0x9e3779b97f4a7c15; }
  byte fresh_byte() { return static_cast<byte>(random_() ^ digest_ >> 56); }
  std::size_t below(std::size_t limit) { return random_() / 7 % limit; }

  task self_;
  std::minstd_rand random_;
  digest digest_ = 0;
};

}  // namespace test
