#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace tern {
namespace io {

class input_file;

}  // namespace io

namespace detail {

/// Owns a file that is open for reading here, and that other ranks open when they first ask for its `id()`.
class shared_file {
 public:
  /// Throws `tern::error` unless `path` is a regular file that can be read.
  explicit shared_file(const std::string& path);
  shared_file(shared_file&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
  shared_file& operator=(shared_file other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~shared_file();

  [[nodiscard]] std::uint64_t id() const { return id_; }
  /// This rank's. Throws `tern::error` if the path now leads to nothing, or to another file than its owner opened.
  static const io::input_file& find(std::uint64_t id);

 private:
  std::uint64_t id_ = 0;
};

}  // namespace detail
}  // namespace tern
