#pragma once

#include <mpi.h>

#include <deque>
#include <span>

#include "rma/extent.hpp"
#include "rma/mpi_support.hpp"
#include "rma/transport.hpp"

namespace tern::rma::mpi {

/// An MPI window that stays locked for all ranks. Making and destroying it are collective.
/// A lone rank gets MPI_WIN_NULL, since some libraries refuse it a window.
class locked_window {
 public:
  /// A dynamic window.
  locked_window(const communicator& ranks, waiter& waiter);
  locked_window(const communicator& ranks, waiter& waiter, std::span<std::byte> memory);
  locked_window(const locked_window&) = delete;
  locked_window& operator=(const locked_window&) = delete;
  ~locked_window();

  [[nodiscard]] MPI_Win get() const { return handle_; }

 private:
  void open(const std::function<int()>& create);
  void gather() const;

  const communicator& ranks_;
  waiter& waiter_;
  MPI_Win handle_ = MPI_WIN_NULL;
};

class window_segment final : public addressed_segment {
 public:
  window_segment(int rank, extent memory, MPI_Win handle, MPI_Aint start)
      : addressed_segment(rank, memory), handle_(handle), start_(start) {}

  [[nodiscard]] MPI_Win handle() const { return handle_; }
  [[nodiscard]] MPI_Aint displacement(std::size_t offset) const { return start_ + static_cast<MPI_Aint>(offset); }

 private:
  MPI_Win handle_;
  MPI_Aint start_;
};

/// What other ranks must know to reach memory in a window.
struct window_key {
  extent memory;
  MPI_Aint start = 0;
};

/// A window over memory that each rank gives at once, proved to reach that memory.
class fixed_window final : public window {
 public:
  fixed_window(const communicator& ranks, waiter& waiter, std::span<std::byte> memory);

  const segment& at(int rank) override { return segments_[rank]; }

 private:
  void verify(const communicator& ranks, std::span<std::byte> memory) const;

  locked_window window_;
  std::deque<window_segment> segments_;
};

/// Memory attached to a dynamic window.
class attachment final : public registration {
 public:
  attachment(const locked_window& dynamic, std::span<std::byte> memory);
  attachment(const attachment&) = delete;
  attachment& operator=(const attachment&) = delete;
  ~attachment() override;

  [[nodiscard]] bytes key() const override;

 private:
  MPI_Win handle_;  ///< MPI_WIN_NULL if there was nothing to attach.
  std::span<std::byte> memory_;
};

}  // namespace tern::rma::mpi
