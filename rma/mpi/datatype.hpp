#pragma once

#include <mpi.h>

#include <cstddef>
#include <span>
#include <utility>

namespace tern::rma::mpi {

/// Bytes as MPI wants them: a count, which is only an `int`, and a datatype. It may die while a transfer still uses it.
class byte_layout {
 public:
  /// `size` bytes in a row.
  explicit byte_layout(std::size_t size) {
    if (std::in_range<int>(size)) {
      count_ = static_cast<int>(size);
    } else {
      describe_long(size);
    }
  }
  /// Runs of `lengths[i]` bytes at `starts[i]`.
  byte_layout(std::span<const int> starts, std::span<const int> lengths);
  byte_layout(const byte_layout&) = delete;
  byte_layout& operator=(const byte_layout&) = delete;
  ~byte_layout() {
    if (type_ != MPI_BYTE) MPI_Type_free(&type_);
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] MPI_Datatype type() const { return type_; }

 private:
  byte_layout() = default;
  void describe_long(std::size_t size);

  int count_ = 1;
  MPI_Datatype type_ = MPI_BYTE;
};

}  // namespace tern::rma::mpi
