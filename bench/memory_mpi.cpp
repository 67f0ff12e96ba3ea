// The memory of a rank that has only started MPI.

#include "raw_mpi.hpp"

int main() {
  const bench::mpi_session session;
  bench::print_peak_memory();
}
