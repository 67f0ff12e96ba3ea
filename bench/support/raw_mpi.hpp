#pragma once

#include <mpi.h>

#include "rma/mpi_support.hpp"
#include "rma/os.hpp"
#include "transfers.hpp"

/// What the baselines need that start no Tern runtime.
namespace bench {

/// MPI at the thread level that Tern asks for, ended in the way that cannot hang over TCP.
class mpi_session {
 public:
  mpi_session() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  }
  mpi_session(const mpi_session&) = delete;
  mpi_session& operator=(const mpi_session&) = delete;
  ~mpi_session() { tern::rma::finalize_mpi(); }
};

/// Pages of the kind that Tern's heap has, holding the pattern.
inline tern::os::mapping patterned_pages(std::size_t size) {
  tern::os::mapping pages(tern::os::descriptor::memory_file(size), size);
  fill_with_pattern(pages.bytes());
  return pages;
}

}  // namespace bench
