#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "rma/os.hpp"

namespace tern::sched {

/// Numbers a stack, and the thread on it, across the job.
using stack_id = std::uint32_t;

/// Thread stacks. Every rank reserves the same addresses for the stacks of all ranks, so a stack can be copied to where
/// it was. A rank hands out only its own, and gets one back when its thread ends, wherever that is.
class stack_pool {
 public:
  static constexpr std::size_t guard_size = std::size_t{1} << 20;

  stack_pool(int rank, int rank_count, std::size_t stack_size);

  /// False if the addresses could not be had. All stacks then lie apart.
  [[nodiscard]] bool has_common_addresses() const { return area_.size() != 0; }
  /// A stack that lies apart, anywhere, cannot move.
  [[nodiscard]] bool lies_apart(stack_id id) const { return !has_common_addresses() || id >= first_extra; }
  [[nodiscard]] int owner(stack_id id) const { return static_cast<int>((id >= first_extra ? first_ : id) / per_rank_); }
  /// Whether there is one for optional work.
  [[nodiscard]] bool has_spare() const { return !free_.empty() || fresh_ < per_rank_; }

  /// One of this rank's. Without a spare it is an extra one, which lies apart.
  stack_id take();
  void give_back(stack_id id) { (id >= first_extra ? free_extra_ : free_).push_back(id); }

  /// Maps a stack for a thread on this rank.
  std::span<std::byte> occupy(stack_id id);
  /// The thread has ended or left. The last few stacks stay mapped.
  void vacate(stack_id id);
  /// Gives the kernel the depths of the stacks that stay mapped.
  void trim();

  [[nodiscard]] bool in_area(std::uintptr_t address) const;
  /// For an address in the area: whether a thread of this rank is on that stack.
  [[nodiscard]] bool is_occupied(std::uintptr_t address) const;

 private:
  static constexpr stack_id first_extra = stack_id{1} << 31;

  struct mapped_stack {
    std::span<std::byte> bytes;
    os::mapping apart;
    bool occupied = false;
    bool trimmed = false;
  };

  [[nodiscard]] std::size_t stride() const { return guard_size + stack_size_; }

  std::size_t stack_size_;
  std::size_t per_rank_;
  stack_id first_;
  stack_id fresh_ = 0;
  os::mapping area_;
  stack_id fresh_extra_ = first_extra;
  std::vector<stack_id> free_;
  std::vector<stack_id> free_extra_;
  std::map<stack_id, mapped_stack> mapped_;
  std::deque<stack_id> vacant_;
};

}  // namespace tern::sched
