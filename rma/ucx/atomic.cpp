#include <stdexcept>
#include <utility>

#include "rma/apply_atomic.hpp"
#include "rma/ucx/link.hpp"

namespace tern::rma::ucx {
namespace {

ucp_atomic_op_t opcode_for(atomic_op op) {
  switch (op) {
    case atomic_op::load:  // Adds zero.
    case atomic_op::add:
      return UCP_ATOMIC_OP_ADD;
    case atomic_op::exchange:
      return UCP_ATOMIC_OP_SWAP;
    case atomic_op::compare_exchange:
      return UCP_ATOMIC_OP_CSWAP;
    case atomic_op::bit_and:
      return UCP_ATOMIC_OP_AND;
    case atomic_op::bit_or:
      return UCP_ATOMIC_OP_OR;
    case atomic_op::bit_xor:
      return UCP_ATOMIC_OP_XOR;
  }
  throw std::invalid_argument("unknown atomic operation");
}

}  // namespace

/// A rank's own words go through UCX too, since a card's atomics are not atomic against the processor's.
template <std::unsigned_integral Word>
Word link::atomic(atomic_op op, const keyed_segment& at, std::size_t offset, Word operand, Word expected) {
  // Debian 12's UCX drops the operand of a bitwise atomic on memory that it reaches directly, as it does a rank's own.
  if (at.rank() == rank_ && (op == atomic_op::bit_and || op == atomic_op::bit_or || op == atomic_op::bit_xor)) {
    for (Word guess = 0;;) {
      Word result = guess;
      apply_atomic(op, result, operand, expected);
      const Word seen = atomic(atomic_op::compare_exchange, at, offset, result, guess);
      if (std::exchange(guess, seen) == seen) return seen;
    }
  }

  // Compare-and-swap takes the expected value as its argument, and the new one in the reply buffer.
  Word argument = op == atomic_op::compare_exchange ? expected : operand;
  if (op == atomic_op::load) argument = 0;
  Word reply = operand;
  ucp_request_param_t options{};
  options.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
  options.datatype = ucp_dt_make_contig(sizeof(Word));
  options.reply_buffer = &reply;
  request started(
      ucp_atomic_op_nbx(at.endpoint(), opcode_for(op), &argument, 1, at.address(offset), at.rkey(), &options),
      "ucp_atomic_op_nbx");
  await(started);
  return reply;
}

template std::uint32_t link::atomic(atomic_op, const keyed_segment&, std::size_t, std::uint32_t, std::uint32_t);
template std::uint64_t link::atomic(atomic_op, const keyed_segment&, std::size_t, std::uint64_t, std::uint64_t);

}  // namespace tern::rma::ucx
