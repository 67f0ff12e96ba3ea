// Ends a job whose ranks have talked unevenly and reach the end apart. A plain MPI_Finalize hangs on this over TCP.

#include <chrono>
#include <thread>

#include "rma/mpi_support.hpp"

int main() {
  using namespace tern::rma;
  check_mpi(MPI_Init(nullptr, nullptr), "MPI_Init");
  {
    const communicator world(MPI_COMM_WORLD);
    world.barrier();
    std::this_thread::sleep_for(std::chrono::milliseconds(5 * world.rank()));
  }
  finalize_mpi();
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized != 0 ? 0 : 1;
}
