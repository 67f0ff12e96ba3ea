#pragma once

#include <cstring>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "rma/transport.hpp"

namespace tern::rma {

/// The bytes of `head`, then `tail`. All ranks share one byte order and layout.
template <class T>
requires std::is_trivially_copyable_v<T> bytes encode(const T& head, std::span<const std::byte> tail = {}) {
  bytes encoded(sizeof head + tail.size());
  std::memcpy(encoded.data(), &head, sizeof head);
  if (!tail.empty()) std::memcpy(encoded.data() + sizeof head, tail.data(), tail.size());
  return encoded;
}

/// The head of what `encode` made.
template <class T>
requires std::is_trivially_copyable_v<T> T decode(std::span<const std::byte> encoded) {
  if (encoded.size() < sizeof(T)) throw std::invalid_argument("a key or header of the transport is cut short");
  T head;
  std::memcpy(&head, encoded.data(), sizeof head);
  return head;
}

}  // namespace tern::rma
