// The rate at which one task reads a long remote array through the cache, one checkout after another.

#include <algorithm>
#include <limits>
#include <tern/tern.hpp>

#include "remote_pattern.hpp"

namespace {

constexpr std::size_t checkout_bytes = 64 << 10;
constexpr int passes = 5;

double stream_seconds(tern::global_span<const std::byte> array) {
  return bench::seconds_of([&] {
    for (std::size_t offset = 0; offset < array.size(); offset += checkout_bytes) {
      bench::check_pattern(tern::checkout(array.subspan(offset, checkout_bytes), tern::read).span(), offset);
    }
  });
}

}  // namespace

int main() {
  tern::runtime runtime;
  tern::global_vector<std::byte> array;
  runtime.run([&] { array = bench::remote_pattern(bench::stream_bytes); });
  double fastest = std::numeric_limits<double>::infinity();
  // Each run starts with an empty cache, so every pass fetches every byte.
  for (int pass = 0; pass < passes; ++pass) {
    fastest = std::min(fastest, runtime.run([&] { return stream_seconds(array.span()); }));
  }
  if (tern::rank() == 0) bench::print({{"seconds_per_byte", fastest / bench::stream_bytes}});
}
