#include <stdexcept>

#include "rma/apply_atomic.hpp"
#include "rma/mpi/link.hpp"

namespace tern::rma::mpi {
namespace {

MPI_Op accumulation_for(atomic_op op) {
  switch (op) {
    case atomic_op::load:
    case atomic_op::compare_exchange:  // The read that follows it.
      return MPI_NO_OP;
    case atomic_op::exchange:
      return MPI_REPLACE;
    case atomic_op::add:
      return MPI_SUM;
    case atomic_op::bit_and:
      return MPI_BAND;
    case atomic_op::bit_or:
      return MPI_BOR;
    case atomic_op::bit_xor:
      return MPI_BXOR;
  }
  throw std::invalid_argument("unknown atomic operation");
}

}  // namespace

/// An accumulation reads and writes in one step, so its result shows that it has been applied. Compare-and-swap has no
/// request of its own, but MPI orders a read of the same word behind it.
template <std::unsigned_integral Word>
Word link::atomic(atomic_op op, const window_segment& at, std::size_t offset, Word operand, Word expected) {
  if (ranks_.size() == 1) return apply_atomic(op, *reinterpret_cast<Word*>(at.pointer(offset)), operand, expected);

  const MPI_Datatype type = sizeof(Word) == sizeof(std::uint64_t) ? MPI_UINT64_T : MPI_UINT32_T;
  const MPI_Aint displacement = at.displacement(offset);
  const bool compares = op == atomic_op::compare_exchange;
  Word compared = 0;
  if (compares) {
    check_mpi(MPI_Compare_and_swap(&operand, &expected, &compared, type, at.rank(), displacement, at.handle()),
              "MPI_Compare_and_swap");
  }
  Word fetched = 0;
  request fetching;
  check_mpi(MPI_Rget_accumulate(&operand, 1, type, &fetched, 1, type, at.rank(), displacement, 1, type,
                                accumulation_for(op), at.handle(), fetching.out()),
            "MPI_Rget_accumulate");
  await(fetching);
  if (!compares) return fetched;
  waiter_.pause(0);
  check_mpi(MPI_Win_flush_local(at.rank(), at.handle()), "MPI_Win_flush_local");
  return compared;
}

template std::uint32_t link::atomic(atomic_op, const window_segment&, std::size_t, std::uint32_t, std::uint32_t);
template std::uint64_t link::atomic(atomic_op, const window_segment&, std::size_t, std::uint64_t, std::uint64_t);

}  // namespace tern::rma::mpi
