#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <span>
#include <tern/storable.hpp>
#include <vector>

namespace tern::detail {

/// An object made from `sizeof(T)` bytes that `fill` writes. `T` needs no default constructor.
template <bitwise T, class Fill>
[[gnu::always_inline]] inline T from_bytes(Fill fill) {
  alignas(T) std::byte storage[sizeof(T)];
  fill(storage);
  return *std::launder(reinterpret_cast<T*>(storage));
}

/// Bytes on their way between ranks: appended at the end, read from the front.
class wire {
 public:
  wire() = default;
  explicit wire(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

  void append(const void* data, std::size_t size);
  /// The next `size` bytes. Throws `tern::error` if there are fewer.
  std::span<const std::byte> take(std::size_t size);

  template <bitwise... T>
  wire& put(const T&... values) {
    (append(&values, sizeof values), ...);
    return *this;
  }
  template <bitwise T>
  T get() {
    return from_bytes<T>([this](std::byte* to) { std::memcpy(to, take(sizeof(T)).data(), sizeof(T)); });
  }

  /// Bytes together with their count.
  wire& put_block(std::span<const std::byte> block);
  std::span<const std::byte> get_block() { return take(get<std::size_t>()); }

  [[nodiscard]] std::span<const std::byte> unread() const { return std::span(bytes_).subspan(cursor_); }
  [[nodiscard]] std::vector<std::byte> release() && { return std::move(bytes_); }

 private:
  std::vector<std::byte> bytes_;
  std::size_t cursor_ = 0;
};

}  // namespace tern::detail
