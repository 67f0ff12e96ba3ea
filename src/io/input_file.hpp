#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tern/detail/wire.hpp>

#include "rma/os.hpp"

namespace tern::io {

/// A regular file, open for reading. Failures throw `tern::error`, with the file's name.
class input_file {
 public:
  explicit input_file(const std::string& path);
  /// Opens on this rank what another rank's file put in `description`, and checks that it is still the same.
  explicit input_file(detail::wire& description);
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file();

  [[nodiscard]] detail::wire describe() const;
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Fills `to`, which ends within `size()`.
  void read(std::uint64_t offset, std::span<std::byte> to) const;
  /// Up to `most` bytes.
  [[nodiscard]] std::string read_text(std::uint64_t offset, std::size_t most) const;
  /// Maps the file at the first call.
  [[nodiscard]] std::span<const std::byte> mapping() const;

  /// Throws a message that is the file's name and `predicate`.
  [[noreturn]] void refuse(std::string_view predicate) const;

 private:
  void open(std::string_view where);

  /// As the caller wrote it.
  std::string name_;
  /// Absolute, so that it means the same on every rank.
  std::string path_;
  os::descriptor file_;
  std::uint64_t size_ = 0;
  /// In nanoseconds.
  std::uint64_t modified_ = 0;
  mutable std::span<std::byte> mapping_;
};

}  // namespace tern::io
