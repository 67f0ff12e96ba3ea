#include "src/io/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <tern/detail/travel.hpp>
#include <tern/error.hpp>
#include <tern/runtime.hpp>

namespace tern::io {

input_file::input_file(const std::string& path)
    : name_(path), path_(path.empty() ? path : std::filesystem::absolute(path).string()) {
  open("");
}

input_file::input_file(detail::wire& description)
    : name_(detail::unpack<std::string>(description)), path_(detail::unpack<std::string>(description)) {
  open(fmt::format(" on rank {}, though another rank could (all need the same file at the same path)", rank()));
  if (description.get<std::uint64_t>() != size_ || description.get<std::uint64_t>() != modified_)
    refuse(fmt::format("has changed since it was opened, or is another file on rank {}", rank()));
}

input_file::~input_file() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

void input_file::open(std::string_view where) {
  const std::string cannot = fmt::format("cannot read \"{}\"{}", name_, where);
  // Looked at first, since opening a pipe would wait for its writer or take its place as the reader.
  struct stat status {};
  os::check(stat(path_.c_str(), &status), cannot);
  if (S_ISDIR(status.st_mode)) refuse("is a directory, not a file");
  if (!S_ISREG(status.st_mode))
    refuse("is a pipe or a device, which several ranks cannot read at once; copy it to a regular file first");

  file_ = os::descriptor(os::check(::open(path_.c_str(), O_RDONLY | O_CLOEXEC), cannot));
  os::check(fstat(file_.get(), &status), cannot);
  size_ = status.st_size;
  modified_ = status.st_mtim.tv_sec * std::uint64_t{1'000'000'000} + status.st_mtim.tv_nsec;
  if (char first = 0; size_ == 0 && pread(file_.get(), &first, 1, 0) == 1)
    refuse("does not tell its size, as files under /proc do not; copy it to a regular file first");
}

detail::wire input_file::describe() const {
  detail::wire description;
  detail::put_value(description, name_);
  detail::put_value(description, path_);
  description.put(size_, modified_);
  return description;
}

void input_file::read(std::uint64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t got = pread(file_.get(), to.data(), to.size(), static_cast<off_t>(offset));
    if (got == 0) refuse(fmt::format("had {} bytes when it was opened, but now ends by byte {}", size_, offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) os::check(got, fmt::format("cannot read \"{}\"", name_));
    to = to.subspan(got);
    offset += got;
  }
}

std::string input_file::read_text(std::uint64_t offset, std::size_t most) const {
  std::string text(std::min<std::uint64_t>(most, size_ - std::min(offset, size_)), '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

std::span<const std::byte> input_file::mapping() const {
  if (mapping_.size() == size_) return mapping_;
  void* pages = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file_.get(), 0);
  if (pages == MAP_FAILED) os::check(-1, fmt::format("cannot map \"{}\"", name_));
  return mapping_ = {static_cast<std::byte*>(pages), size_};
}

void input_file::refuse(std::string_view predicate) const { throw error(fmt::format("\"{}\" {}", name_, predicate)); }

}  // namespace tern::io
