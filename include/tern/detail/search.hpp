#pragma once

#include <tern/detail/owners.hpp>

/// Searches that stop early. Nothing cancels a task on another rank, so the owners search in rounds, each of which
/// takes them eight times as far into their shares. A search thus costs about as much as the way to its first hit.
namespace tern::detail {

struct search_round {
  std::size_t found;
  /// The lowest index that is left to search.
  std::size_t frontier;
};

template <class Label, class Leaf>
[[gnu::noinline]] std::size_t search_on_owners(guide range, pace cut, call_site site, const Leaf& leaf) {
  constexpr std::size_t growth = 8;
  constexpr std::size_t shortest_round = 1024;
  const owners dealt = owners_to_walk(range);
  std::size_t found = not_found;
  for (index_run steps{0, std::max(2 * cut.finest, shortest_round)};; steps = {steps.last, steps.last * growth}) {
    const auto search = [cut, leaf, steps, found](share own, call_site caller) {
      const std::size_t end = own.steps_below(found);
      const share_loop<Label, Leaf> loop(own, cut, leaf);
      return search_round{loop.run(std::min(steps.first, end), std::min(steps.last, end), caller),
                          steps.last < end ? own.run_at(steps.last, 1).first : not_found};
    };
    const search_round round = on_owners<Label>(dealt, site, search, [](search_round left, search_round right) {
      return search_round{std::min(left.found, right.found), std::min(left.frontier, right.frontier)};
    });
    found = std::min(found, round.found);
    if (found <= round.frontier) return found;
  }
}

/// The lowest index of the guide that `leaf(first, last, site)` finds, or `not_found`.
template <class Label, class Leaf>
std::size_t find_first(guide range, pace cut, call_site site, Leaf leaf) {
  if (range.size == 0) return not_found;
  if (!range.is_short_and_near()) return search_on_owners<Label>(range, cut, site, leaf);
  if (range.size <= cut.finest) return leaf(0, range.size, site);
  return share_loop<Label, Leaf>({0, range.size}, cut, std::move(leaf)).run(0, range.size, site);
}

}  // namespace tern::detail
