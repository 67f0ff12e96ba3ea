#include "src/io/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <tern/error.hpp>

namespace tern::io {
namespace {

namespace fs = std::filesystem;

/// Leaves a draft's name within the 255 bytes that file systems allow.
constexpr std::size_t longest_stem = 200;

/// Also follows a link to a file that does not exist yet. The caller has ruled out a loop.
fs::path behind_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

atomic_file::atomic_file(const fs::path& path) : cannot_write_(fmt::format("cannot write \"{}\"", path.string())) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path.empty())) os::check(-1, cannot_write_);
  if (exists && !S_ISREG(old.st_mode))
    throw error(cannot_write_ + (S_ISDIR(old.st_mode) ? ": it is a directory" : ": it is not a regular file"));
  // Renaming would replace a file that is protected against writing.
  if (exists) os::check(::access(path.c_str(), W_OK), cannot_write_);

  path_ = behind_links(fs::absolute(path));
  draft_ = path_.parent_path() /
           fmt::format("{}.{:x}.part", path_.filename().string().substr(0, longest_stem), std::random_device()());
  const mode_t mode = exists ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  file_ = os::descriptor(os::check(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), cannot_write_));
}

atomic_file::~atomic_file() { unlink(draft_.c_str()); }

void atomic_file::reserve(std::uint64_t size) {
  // Going past this limit is a signal, which would end the process and leave the draft.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    throw error(fmt::format("{}: it needs {} bytes, and the limit on file size (ulimit -f) is {}", cannot_write_, size,
                            limit.rlim_cur));
  }
  if (fallocate(file_.get(), 0, 0, static_cast<off_t>(size)) != 0 && errno != EOPNOTSUPP && errno != EINTR)
    os::check(-1, cannot_write_);
}

std::ostream& atomic_file::stream() {
  if (!stream_.is_open()) stream_.open(draft_, std::ios::in | std::ios::binary);
  return stream_;
}

void atomic_file::commit() {
  if (stream_.is_open()) stream_.close();
  os::check(stream_ ? 0 : -1, cannot_write_);
  // Some file systems have no permissions, and some cannot sync a directory; the contents are safe without either.
  if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
    // Only root can keep another user as the owner. What the old group was allowed must not pass to a new one.
    const bool same_group =
        fchown(file_.get(), old.st_uid, old.st_gid) == 0 || fchown(file_.get(), -1, old.st_gid) == 0;
    fchmod(file_.get(), old.st_mode & (same_group ? ACCESSPERMS : ACCESSPERMS & ~S_IRWXG));
  }
  os::check(fsync(file_.get()), cannot_write_);
  os::check(rename(draft_.c_str(), path_.c_str()), cannot_write_);
  fsync(os::descriptor(open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get());
}

}  // namespace tern::io
