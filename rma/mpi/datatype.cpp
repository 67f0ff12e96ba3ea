#include "rma/mpi/datatype.hpp"

#include <array>

#include "rma/mpi_support.hpp"

namespace tern::rma::mpi {

byte_layout::byte_layout(std::span<const int> starts, std::span<const int> lengths) : byte_layout() {
  check_mpi(MPI_Type_indexed(static_cast<int>(starts.size()), lengths.data(), starts.data(), MPI_BYTE, &type_),
            "MPI_Type_indexed");
  check_mpi(MPI_Type_commit(&type_), "MPI_Type_commit");
}

void byte_layout::describe_long(std::size_t size) {
  constexpr int block_size = 1 << 30;
  byte_layout block;
  check_mpi(MPI_Type_contiguous(block_size, MPI_BYTE, &block.type_), "MPI_Type_contiguous");
  const std::array counts{static_cast<int>(size / block_size), static_cast<int>(size % block_size)};
  const std::array<MPI_Aint, 2> starts{0, static_cast<MPI_Aint>(size - size % block_size)};
  const std::array<MPI_Datatype, 2> types{block.type_, MPI_BYTE};
  byte_layout whole;
  check_mpi(MPI_Type_create_struct(2, counts.data(), starts.data(), types.data(), &whole.type_),
            "MPI_Type_create_struct");
  check_mpi(MPI_Type_commit(&whole.type_), "MPI_Type_commit");
  std::swap(type_, whole.type_);
}

}  // namespace tern::rma::mpi
