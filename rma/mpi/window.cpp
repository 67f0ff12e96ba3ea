#include "rma/mpi/window.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <tern/error.hpp>

#include "rma/wire.hpp"

namespace tern::rma::mpi {
namespace {

/// The offsets of the words by which a window is proved: its first and last.
std::array<std::size_t, 2> marked_offsets(std::size_t size) { return {0, size - sizeof(std::uint64_t)}; }

std::uint64_t mark(int rank, std::uintptr_t address) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  return (address + static_cast<std::uint64_t>(rank) + 1) * golden_ratio;
}

/// Holds the marks in a rank's memory, and puts back what they covered.
class marking {
 public:
  marking(int rank, std::span<std::byte> memory) : memory_(memory) {
    const auto offsets = marked_offsets(memory.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) words_[i] = mark(rank, extent::of(memory).address + offsets[i]);
    exchange();
  }
  marking(const marking&) = delete;
  marking& operator=(const marking&) = delete;
  ~marking() { exchange(); }

 private:
  void exchange() {
    if (memory_.empty()) return;
    const auto offsets = marked_offsets(memory_.size());
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      std::swap_ranges(&memory_[offsets[i]], &memory_[offsets[i]] + sizeof words_[i],
                       reinterpret_cast<std::byte*>(&words_[i]));
    }
  }

  std::span<std::byte> memory_;
  std::array<std::uint64_t, 2> words_{};
};

void read_marks(const window_segment& from) {
  if (from.size() == 0) return;
  for (const std::size_t offset : marked_offsets(from.size())) {
    std::uint64_t seen = 0;
    mpi_request get;
    check_mpi(MPI_Rget(&seen, sizeof seen, MPI_BYTE, from.rank(), from.displacement(offset), sizeof seen, MPI_BYTE,
                       from.handle(), get.out()),
              "MPI_Rget");
    get.wait();
    if (seen != mark(from.rank(), from.address(offset))) {
      throw error(fmt::format("MPI reads wrong data from a new window of rank {} (TERN_BACKEND=ucx does without)",
                              from.rank()));
    }
  }
}

/// MPICH 4.0 on UCX moves a window's base down to the start of any cached registration that overlaps it. It does report
/// the base that it took, so displacements can allow for that.
MPI_Aint displacement_of(std::span<std::byte> memory, MPI_Win handle) {
  if (handle == MPI_WIN_NULL || memory.empty()) return 0;
  void* base = nullptr;
  int found = 0;
  check_mpi(MPI_Win_get_attr(handle, MPI_WIN_BASE, static_cast<void*>(&base), &found), "MPI_Win_get_attr");
  return found != 0 ? memory.data() - static_cast<std::byte*>(base) : 0;
}

}  // namespace

locked_window::locked_window(const communicator& ranks, waiter& waiter) : ranks_(ranks), waiter_(waiter) {
  open([&] { return MPI_Win_create_dynamic(MPI_INFO_NULL, ranks.get(), &handle_); });
}

locked_window::locked_window(const communicator& ranks, waiter& waiter, std::span<std::byte> memory)
    : ranks_(ranks), waiter_(waiter) {
  const auto size = static_cast<MPI_Aint>(memory.size());
  open([&] { return MPI_Win_create(memory.data(), size, 1, MPI_INFO_NULL, ranks.get(), &handle_); });
}

locked_window::~locked_window() {
  if (handle_ == MPI_WIN_NULL) return;
  gather();
  MPI_Win_unlock_all(handle_);
  MPI_Win_free(&handle_);
}

/// A window that some rank could not open is abandoned, since freeing it would wait for that rank.
void locked_window::open(const std::function<int()>& create) {
  if (ranks_.size() == 1) return;
  gather();
  ranks_.all_or_none([&] {
    check_mpi(create(), "cannot create an MPI window");
    check_mpi(MPI_Win_set_errhandler(handle_, MPI_ERRORS_RETURN), "MPI_Win_set_errhandler");
    check_mpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, handle_), "MPI_Win_lock_all");
  });
}

/// The window calls that follow have no nonblocking form and spin, so early ranks do their waiting here.
void locked_window::gather() const {
  ranks_.barrier();
  waiter_.pause(0);
}

fixed_window::fixed_window(const communicator& ranks, waiter& waiter, std::span<std::byte> memory)
    : window_(ranks, waiter, memory) {
  const window_key mine{extent::of(memory), displacement_of(memory, window_.get())};
  for (const bytes& encoded : ranks.all_gather(encode(mine))) {
    const auto key = decode<window_key>(encoded);
    segments_.emplace_back(static_cast<int>(segments_.size()), key.memory, window_.get(), key.start);
  }
  if (ranks.size() > 1) verify(ranks, memory);
}

/// Each rank reads the marks of the next, because a misplaced window gives wrong data and no error.
void fixed_window::verify(const communicator& ranks, std::span<std::byte> memory) const {
  const auto publish = [&] {
    check_mpi(MPI_Win_sync(window_.get()), "MPI_Win_sync");
    ranks.barrier();
  };
  {
    const marking marks(ranks.rank(), memory);
    publish();
    ranks.all_or_none([&] { read_marks(segments_[(ranks.rank() + 1) % ranks.size()]); });
  }
  publish();
}

attachment::attachment(const locked_window& dynamic, std::span<std::byte> memory)
    : handle_(memory.empty() ? MPI_WIN_NULL : dynamic.get()), memory_(memory) {
  if (handle_ == MPI_WIN_NULL) return;
  check_mpi(MPI_Win_attach(handle_, memory.data(), static_cast<MPI_Aint>(memory.size())),
            "cannot attach memory to the MPI window");
}

attachment::~attachment() {
  if (handle_ != MPI_WIN_NULL) MPI_Win_detach(handle_, memory_.data());
}

bytes attachment::key() const {
  window_key key{extent::of(memory_)};
  check_mpi(MPI_Get_address(memory_.data(), &key.start), "MPI_Get_address");
  return encode(key);
}

}  // namespace tern::rma::mpi
