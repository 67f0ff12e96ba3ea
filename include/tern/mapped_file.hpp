#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tern/detail/shared_file.hpp>
#include <tern/storable.hpp>
#include <utility>

namespace tern {
namespace detail {

/// The bytes from `offset` on. Throws unless they are a whole number of aligned elements.
std::span<const std::byte> mapped_elements(std::uint64_t file, std::size_t offset, std::size_t size,
                                           std::size_t alignment);

}  // namespace detail

/// Reaches the calling rank's mapping of a `mapped_file`, which is made at its first use. Capture it by value.
/// While a thread holds a span or a pointer into the mapping, it stays on its rank.
class mapped_file_ref {
 public:
  mapped_file_ref() = default;
  explicit mapped_file_ref(std::uint64_t file) : file_(file) {}

  /// The file from byte `offset` on, as elements. Throws `tern::error` if it ends inside one.
  template <class T>
  [[nodiscard]] std::span<const T> as(std::size_t offset = 0) const {
    detail::require_storable<T>();
    const std::span<const std::byte> bytes = detail::mapped_elements(file_, offset, sizeof(T), alignof(T));
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  [[nodiscard]] std::span<const std::byte> bytes() const { return as<std::byte>(); }
  [[nodiscard]] std::string_view text() const {
    const std::span<const char> characters = as<char>();
    return {characters.data(), characters.size()};
  }
  [[nodiscard]] std::size_t size() const { return bytes().size(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(file_);
  }

 private:
  std::uint64_t file_ = 0;
};

/// Owns a file that every rank can read as memory. Tasks capture its `ref()`. Any task or rank may make one, alone.
/// Nobody may change the file meanwhile.
class mapped_file : private mapped_file_ref {
 public:
  /// Throws `tern::error` unless `path` is a regular file that can be read.
  explicit mapped_file(const std::string& path) : mapped_file(detail::shared_file(path)) {}

  [[nodiscard]] mapped_file_ref ref() const { return *this; }
  using mapped_file_ref::as;
  using mapped_file_ref::bytes;
  using mapped_file_ref::size;
  using mapped_file_ref::text;

 private:
  explicit mapped_file(detail::shared_file file) : mapped_file_ref(file.id()), owner_(std::move(file)) {}

  detail::shared_file owner_;
};

}  // namespace tern
