#pragma once

#include <atomic>
#include <stdexcept>
#include <tern/access.hpp>

namespace tern::rma {

/// Does `op` with the processor's own atomics, and returns the old value.
template <class Word>
Word apply_atomic(atomic_op op, Word& target, Word operand, Word expected) {
  const std::atomic_ref word(target);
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

}  // namespace tern::rma
