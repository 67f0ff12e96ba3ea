#include "rma/open.hpp"

#include "rma/basic_transport.hpp"
#include "rma/mpi/link.hpp"
#include "rma/ucx/link.hpp"

namespace tern::rma {

std::unique_ptr<transport> open(backend kind, MPI_Comm comm, waiter& waiter) {
  if (kind == backend::mpi) return std::make_unique<basic_transport<mpi::link>>(comm, waiter);
  return std::make_unique<basic_transport<ucx::link>>(comm, waiter);
}

}  // namespace tern::rma
