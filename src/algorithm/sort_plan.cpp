#include <cmath>
#include <numeric>
#include <tern/detail/sort_plan.hpp>

namespace tern::detail {
namespace {

/// A rank merges one chunk at a time, in buffers of its size. With this many they stay under a quarter of its run.
constexpr std::size_t chunks_a_run = 16;
/// Long enough to be worth a message, and short enough to be merged in the processor's cache.
constexpr std::size_t chunk_bytes = std::size_t{1} << 20;
constexpr std::size_t shortest_chunk_bytes = std::size_t{64} << 10;
constexpr std::size_t most_chunks = 4096;
/// One rank sorts all the samples, so they have to be few.
constexpr std::size_t elements_a_sample = 64;

std::size_t runs_for(guide range) {
  const auto sampled = static_cast<std::size_t>(std::sqrt(range.size / (chunks_a_run * elements_a_sample)));
  return std::clamp<std::size_t>(std::min(sampled, range.bytes() / sort_plan::shortest_run_bytes), 1, rank_count());
}

std::size_t chunks_for(guide range, std::size_t runs) {
  const std::size_t fewest = std::min(chunks_a_run * runs, range.bytes() / shortest_chunk_bytes);
  return std::max(fewest, std::min({range.bytes() / chunk_bytes, range.size / runs / elements_a_sample, most_chunks}));
}

/// Whether each share is within a quarter of an even one.
bool is_even(const owners& dealt) {
  const std::size_t even = dealt.range().size / dealt.count();
  for (std::size_t number = 0; number < dealt.count(); ++number) {
    const std::size_t steps = dealt.share_of(number).steps();
    if (steps < even - even / 4 || steps > even + even / 4) return false;
  }
  return true;
}

}  // namespace

sort_plan::sort_plan(guide range, bool stable)
    : dealt_(range, stable ? owners::no_cycles : 1),
      runs_(runs_for(range)),
      chunks_(chunks_for(range, runs_)),
      follows_owners_(dealt_.count() == runs_ && is_even(dealt_)) {}

std::size_t sort_plan::run_on(int rank) const { return (rank - rank_of(0) + rank_count()) % rank_count(); }

share sort_plan::source_of(std::size_t run) const {
  if (follows_owners_) return dealt_.share_of(run);
  const even_cut cut{dealt_.range().size, runs_};
  return {cut.start(run), cut.start(run + 1)};
}

std::vector<std::size_t> sort_plan::lengths() const {
  std::vector<std::size_t> of_ranks(rank_count());
  for (std::size_t run = 0; run < runs_; ++run) of_ranks[rank_of(run)] = source_of(run).steps();
  return of_ranks;
}

std::vector<std::size_t> sort_plan::choose_splitters(const std::function<bool(std::size_t, std::size_t)>& less) const {
  std::vector<std::size_t> samples(runs_ * chunks_);
  std::iota(samples.begin(), samples.end(), 0);
  std::ranges::stable_sort(samples, std::cref(less));
  for (std::size_t chunk = 0; chunk < chunks_; ++chunk) samples[chunk] = samples[chunk * runs_];
  samples.resize(chunks_);
  return samples;
}

}  // namespace tern::detail
