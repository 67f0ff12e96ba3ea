#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "src/sched/thread.hpp"

namespace tern::sched {

/// The joins of the forks that left a thread on this rank, and what they taught about their sites.
///
/// A steal gains the child's running time less the parent's wait. If that is negative, or the parent reached its join
/// within a steal time, the site's young forks are held back, eight times as long with each loss. A clear gain ends
/// that.
class join_table {
 public:
  struct waiter {
    int rank;
    stack_id thread;
  };
  struct finished {
    waiter who;
    outcome result;
  };

  /// `site` is null for a task that nobody stole. `steal_time` is what moving this task costs.
  std::uint32_t open(const fork_site* site, duration steal_time, instant now);
  /// Whichever of these two comes second closes the join.
  std::optional<finished> arrive(std::uint32_t slot, waiter who);
  std::optional<finished> complete(std::uint32_t slot, outcome result, duration ran);

  /// Until then the site's young forks stay.
  [[nodiscard]] instant held_back_until(const fork_site& site) const;

 private:
  struct join {
    const fork_site* site;
    duration steal_time;
    instant opened;
    instant arrived;
    std::optional<waiter> who;
    std::optional<outcome> result;
  };
  struct backoff {
    duration length{};
    instant until;
  };

  void hold_back(join& loss, instant now);
  std::optional<finished> close_if_ready(std::uint32_t slot);

  std::vector<join> joins_;
  std::vector<std::uint32_t> free_;
  std::unordered_map<const fork_site*, backoff> backoffs_;
};

}  // namespace tern::sched
