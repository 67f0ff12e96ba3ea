#pragma once

#include <functional>
#include <tern/detail/parts.hpp>
#include <vector>

namespace tern::detail {

/// How a sort is shared out. Each of `runs()` ranks sorts one run of the input. Splitters, drawn from `chunks()` evenly
/// spaced samples of each run, then cut the output into `chunks()` chunks, of at most twice their even size.
class sort_plan {
 public:
  /// Below twice this size one rank sorts alone.
  static constexpr std::size_t shortest_run_bytes = std::size_t{128} << 10;

  /// For a stable sort the runs are consecutive, and in order.
  sort_plan(guide range, bool stable);

  [[nodiscard]] std::size_t runs() const { return runs_; }
  [[nodiscard]] std::size_t chunks() const { return chunks_; }

  [[nodiscard]] int rank_of(std::size_t run) const { return dealt_.rank_of(run); }
  [[nodiscard]] std::size_t run_on(int rank) const;
  /// The indices that make up a run: what its rank owns, unless that would make the runs uneven.
  [[nodiscard]] share source_of(std::size_t run) const;
  /// The length of each rank's run, in rank order.
  [[nodiscard]] std::vector<std::size_t> lengths() const;

  /// Samples are numbered run by run, and ordered by `less` of their numbers, then by the numbers themselves.
  /// Returns the sample at which each chunk begins.
  [[nodiscard]] std::vector<std::size_t> choose_splitters(
      const std::function<bool(std::size_t, std::size_t)>& less) const;

 private:
  owners dealt_;
  std::size_t runs_;
  std::size_t chunks_;
  bool follows_owners_;
};

}  // namespace tern::detail
