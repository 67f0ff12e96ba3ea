#pragma once

#include <tern/tern.hpp>

#include "transfers.hpp"

namespace bench {

/// A global array that holds the pattern, all of it on the target rank. Call it from a task.
inline tern::global_vector<std::byte> remote_pattern(std::size_t size) {
  return tern::on_rank(target_rank, [size] {
    tern::global_vector<std::byte> array(size, tern::distribution::local());
    fill_with_pattern(tern::checkout(array.span(), tern::write).span());
    return array;
  });
}

}  // namespace bench
