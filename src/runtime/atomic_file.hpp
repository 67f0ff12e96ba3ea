#pragma once

#include <filesystem>
#include <fstream>

namespace tern {

/// A file that appears whole at `commit`, or not at all. Until then, a file of that name stays as it was.
/// Failures throw `std::runtime_error`.
class atomic_file {
 public:
  explicit atomic_file(std::filesystem::path path);
  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;
  ~atomic_file();

  std::ostream& stream() { return stream_; }
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  std::ofstream stream_;
};

}  // namespace tern
