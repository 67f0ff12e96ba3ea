#pragma once

#include <cstdint>

namespace tern {

/// Counts since the runtime started.
struct statistics {
  std::uint64_t steals = 0;         ///< Forks that an idle rank took from another.
  std::uint64_t migrations = 0;     ///< Threads that moved, with their stacks.
  std::uint64_t refusals = 0;       ///< Forks and threads that were asked for and had to stay.
  std::uint64_t cache_hits = 0;     ///< Reads of another node's memory that needed no fetch.
  std::uint64_t cache_misses = 0;   ///< Those that did.
  std::uint64_t bytes_read = 0;     ///< By gets, read-ahead included.
  std::uint64_t bytes_written = 0;  ///< By puts.
  std::uint64_t bytes_sent = 0;     ///< As messages: tasks, results, stacks and the runtime's own.

  [[nodiscard]] std::uint64_t bytes_moved() const { return bytes_read + bytes_written + bytes_sent; }
};

/// The sum over all ranks. Not collective: any rank or task may ask.
[[nodiscard]] statistics stats();
[[nodiscard]] statistics stats(int rank);

}  // namespace tern
