// The time of a bare MPI_Get and MPI_Win_flush from a target that polls.

#include <mpi.h>

#include "raw_mpi.hpp"

int main() {
  const bench::mpi_session session;
  const tern::os::mapping pages = bench::patterned_pages(bench::get_sizes.back());
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(pages.data(), static_cast<MPI_Aint>(pages.size()), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  if (rank == 0) {
    bench::print(bench::time_gets("raw", [&](std::span<std::byte> to) {
      const int size = static_cast<int>(to.size());
      MPI_Get(to.data(), size, MPI_BYTE, bench::target_rank, 0, size, MPI_BYTE, window);
      MPI_Win_flush(bench::target_rank, window);
    }));
  }
  MPI_Barrier(MPI_COMM_WORLD);  // where the target polls
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}
