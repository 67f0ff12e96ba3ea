#include <atomic>
#include <stdexcept>

#include "rma/mpi/link.hpp"

namespace tern::rma::mpi {
namespace {

/// For a lone rank, which has no window.
template <class Word>
Word apply_locally(atomic_op op, std::byte* address, Word operand, Word expected) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(address));
  switch (op) {
    case atomic_op::load:
      return word.load();
    case atomic_op::exchange:
      return word.exchange(operand);
    case atomic_op::compare_exchange:
      word.compare_exchange_strong(expected, operand);
      return expected;
    case atomic_op::add:
      return word.fetch_add(operand);
    case atomic_op::bit_and:
      return word.fetch_and(operand);
    case atomic_op::bit_or:
      return word.fetch_or(operand);
    case atomic_op::bit_xor:
      return word.fetch_xor(operand);
  }
  throw std::invalid_argument("unknown atomic operation");
}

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
  if (at.handle() == MPI_WIN_NULL) return apply_locally(op, at.pointer(offset), operand, expected);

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
