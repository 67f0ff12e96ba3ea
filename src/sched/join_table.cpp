#include "src/sched/join_table.hpp"

#include "src/diagnostics.hpp"

namespace tern::sched {
namespace {

constexpr duration longest_backoff = 10ms;

}  // namespace

std::uint32_t join_table::open(const fork_site* site, duration steal_time, instant now) {
  if (free_.empty()) {
    if (joins_.size() >> join_id::slot_bits != 0) fatal("more than 4 million stolen forks are open on one rank");
    free_.push_back(static_cast<std::uint32_t>(joins_.size()));
    joins_.emplace_back();
  }
  const std::uint32_t slot = free_.back();
  free_.pop_back();
  joins_[slot] = {site, steal_time, now, {}, {}, {}};
  return slot;
}

std::optional<join_table::finished> join_table::arrive(std::uint32_t slot, waiter who) {
  join& state = joins_[slot];
  state.who = who;
  if (state.site != nullptr) {
    state.arrived = clock::now();
    if (state.arrived - state.opened < state.steal_time) hold_back(state, state.arrived);
  }
  return close_if_ready(slot);
}

std::optional<join_table::finished> join_table::complete(std::uint32_t slot, outcome result, duration ran) {
  join& state = joins_[slot];
  state.result = std::move(result);
  if (state.site != nullptr) {
    const instant now = clock::now();
    const duration gain = state.who ? ran - (now - state.arrived) : ran;
    if (gain > 4 * state.steal_time) backoffs_.erase(state.site);
    if (gain < duration::zero()) hold_back(state, now);
  }
  return close_if_ready(slot);
}

std::optional<join_table::finished> join_table::close_if_ready(std::uint32_t slot) {
  join& state = joins_[slot];
  if (!state.who || !state.result) return std::nullopt;
  free_.push_back(slot);
  return finished{*state.who, std::move(*state.result)};
}

instant join_table::held_back_until(const fork_site& site) const {
  const auto found = backoffs_.find(&site);
  return found == backoffs_.end() ? instant() : found->second.until;
}

void join_table::hold_back(join& loss, instant now) {
  backoff& state = backoffs_[std::exchange(loss.site, nullptr)];
  state.length = std::clamp(8 * state.length, 8 * loss.steal_time, longest_backoff);
  state.until = now + state.length;
}

}  // namespace tern::sched
