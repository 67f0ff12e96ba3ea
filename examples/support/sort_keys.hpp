#pragma once

#include <span>
#include <tern/global_span.hpp>

#include "harness.hpp"

/// The input of a sort and the check of its output. The keys depend on their count alone.
namespace sort_keys {

void generate(std::span<int> keys);
void generate(tern::global_span<int> keys);

/// Counts the keys and the neighbours that are out of order, and takes a checksum that ignores order.
harness::result inspect(std::span<const int> keys);
harness::result inspect(tern::global_span<const int> keys);

/// What `inspect` finds once `count` generated keys are sorted.
harness::result when_sorted(std::size_t count);

}  // namespace sort_keys
