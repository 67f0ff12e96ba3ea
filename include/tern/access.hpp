#pragma once

namespace tern {

enum class access { read, write, read_write };

template <access Mode>
struct access_tag {};

inline constexpr access_tag<access::read> read;
/// The view starts indeterminate, and every element must be written.
inline constexpr access_tag<access::write> write;
inline constexpr access_tag<access::read_write> read_write;

/// What an atomic operation on a window does to its word. Each returns the value that the word held before.
enum class atomic_op { load, exchange, compare_exchange, add, bit_and, bit_or, bit_xor };

}  // namespace tern
