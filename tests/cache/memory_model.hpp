#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tern::testing {

/// Addresses [begin, end) of the model.
struct interval {
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// Plain memory, which also knows what each rank has a right to see: its own writes, and those that their writer
/// released before the rank's last acquire.
class memory_model {
 public:
  /// Nothing stands for a byte that may have any value.
  using expectation = std::vector<std::optional<std::byte>>;

  memory_model(int ranks, std::size_t size)
      : cells_(size), released_(ranks), acquired_(ranks, std::vector<std::uint32_t>(ranks)) {}

  void write(int rank, std::size_t address, std::span<const std::byte> values) {
    ++clock_;
    for (const std::byte value : values) cells_[address++] = {clock_, static_cast<std::uint8_t>(rank), value};
  }
  /// The byte is free for anyone to write at once.
  void discard(std::size_t address) { cells_[address] = {0, 0, std::nullopt}; }
  void spoil(std::size_t address) { cells_[address].value.reset(); }
  void release(int rank) { released_[rank] = clock_; }
  void acquire(int rank) { acquired_[rank] = released_; }

  [[nodiscard]] bool released(std::size_t address) const {
    return cells_[address].written_at <= released_[cells_[address].writer];
  }
  [[nodiscard]] bool may_write(int rank, std::size_t address) const {
    return cells_[address].writer == rank || released(address);
  }
  [[nodiscard]] bool sees(int rank, std::size_t address) const {
    const cell& c = cells_[address];
    return c.writer == rank || c.written_at <= acquired_[rank][c.writer];
  }
  [[nodiscard]] std::optional<std::byte> value(std::size_t address) const { return cells_[address].value; }

  [[nodiscard]] expectation expect(int rank, interval where) const {
    expectation values(where.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (sees(rank, where.begin + i)) values[i] = value(where.begin + i);
    }
    return values;
  }

 private:
  struct cell {
    std::uint32_t written_at = 0;
    std::uint8_t writer = 0;
    std::optional<std::byte> value = std::byte{0};
  };

  std::vector<cell> cells_;
  std::uint32_t clock_ = 0;
  std::vector<std::uint32_t> released_;               ///< The clock at each rank's last release.
  std::vector<std::vector<std::uint32_t>> acquired_;  ///< `released_` at each rank's last acquire.
};

}  // namespace tern::testing
