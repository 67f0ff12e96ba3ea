#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "rma/os.hpp"

namespace tern::io {

/// A file that appears whole at `commit`, or not at all. Until then, a file of that name stays as it was, and the new
/// contents are in a draft beside it, which dies with this object. The new file takes the old one's permissions, and a
/// symbolic link is followed. Failures throw `tern::error`.
class atomic_file {
 public:
  explicit atomic_file(const std::filesystem::path& path);
  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;
  ~atomic_file();

  /// Absolute. Other processes may open it and write; each has to `fsync` before the commit.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  /// Takes the room for `size` bytes where the file system can, so that a full disk shows before any work.
  void reserve(std::uint64_t size);
  /// Writes the draft from its start.
  std::ostream& stream();
  void commit();

 private:
  std::string cannot_write_;
  std::filesystem::path path_;
  std::filesystem::path draft_;
  os::descriptor file_;
  std::ofstream stream_;
};

}  // namespace tern::io
