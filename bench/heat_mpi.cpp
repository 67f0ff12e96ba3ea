// The heat example as a hand-written MPI program: a band of rows a rank, and a halo exchange before each step.

#include <mpi.h>

#include <cstdlib>
#include <iostream>

#include "figures.hpp"
#include "plate.hpp"
#include "raw_mpi.hpp"

int main() {
  constexpr int side = 4096;
  constexpr int steps = 20;
  const bench::mpi_session session;
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int above = rank == 0 ? MPI_PROC_NULL : rank - 1;
  const int below = rank + 1 == ranks ? MPI_PROC_NULL : rank + 1;
  const int first_row = side * rank / ranks;
  const int rows = side * (rank + 1) / ranks - first_row;
  plate::band own(first_row, rows, side);

  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    MPI_Request requests[4];
    MPI_Irecv(own.row(-1), side, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(own.row(rows), side, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(own.row(0), side, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(own.row(rows - 1), side, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Status statuses[4];
    MPI_Waitall(4, requests, statuses);
    own.step();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = MPI_Wtime() - start;

  const std::uint64_t own_digest = own.digest();
  std::uint64_t digest = 0;
  MPI_Reduce(&own_digest, &digest, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank != 0) return EXIT_SUCCESS;
  if (digest != plate::digest_after(side, steps)) {
    std::cerr << "heat_mpi: wrong answer\n";
    return EXIT_FAILURE;
  }
  bench::print({{"seconds", seconds}});
}
