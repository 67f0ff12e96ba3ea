// A file is a replicated value, whose copy on each rank is that rank's own descriptor and mapping.

#include <fmt/core.h>

#include <tern/mapped_file.hpp>
#include <tern/replicated.hpp>

#include "src/io/input_file.hpp"

namespace tern::detail {

shared_file::shared_file(const std::string& path) {
  const auto file = std::make_shared<io::input_file>(path);
  id_ = publish_replica(file->describe(), file);
}

shared_file::~shared_file() {
  if (id_ != 0) drop_replica(id_);
}

const io::input_file& shared_file::find(std::uint64_t id) {
  return *static_cast<const io::input_file*>(
      find_replica(id, [](wire& description) -> replica { return std::make_shared<io::input_file>(description); }));
}

std::span<const std::byte> mapped_elements(std::uint64_t file, std::size_t offset, std::size_t size,
                                           std::size_t alignment) {
  const io::input_file& own = shared_file::find(file);
  if (offset % alignment != 0) {
    throw std::invalid_argument(
        fmt::format("elements that are aligned to {} bytes cannot start at byte {} of a file", alignment, offset));
  }
  if (offset > own.size() || (own.size() - offset) % size != 0) {
    own.refuse(fmt::format("has {} bytes, which is no whole number of {}-byte elements after the first {}", own.size(),
                           size, offset));
  }
  return own.mapping().subspan(offset);
}

}  // namespace tern::detail
