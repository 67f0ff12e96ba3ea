#include "src/runtime/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <random>

#include "rma/os.hpp"

namespace tern {

atomic_file::atomic_file(std::filesystem::path path)
    : path_(std::move(path)),
      draft_(fmt::format("{}.{:x}.part", path_.string(), std::random_device()())),
      stream_(draft_) {
  os::check(stream_ ? 0 : -1, path_.string());
}

atomic_file::~atomic_file() { unlink(draft_.c_str()); }

void atomic_file::commit() {
  stream_.close();
  os::check(stream_ ? 0 : -1, path_.string());
  const os::descriptor written(os::check(open(draft_.c_str(), O_RDONLY | O_CLOEXEC), path_.string()));
  os::check(fsync(written.get()), path_.string());
  std::filesystem::rename(draft_, path_);
}

}  // namespace tern
