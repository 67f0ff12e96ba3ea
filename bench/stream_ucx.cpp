// The best rate at which bare ucp_get_nbx calls read a long array, over several transfer sizes and pipeline depths.

#include <algorithm>
#include <limits>
#include <vector>

#include "raw_ucx.hpp"

namespace {

/// Keeps `depth` gets of `size` bytes in flight, into a ring of buffers.
double stream_seconds(const bench::raw_ucx& ucx, std::size_t size, std::size_t depth) {
  std::vector<std::byte> ring(depth * size);
  std::vector<ucs_status_ptr_t> gets(depth);
  const auto buffer = [&](std::size_t piece) { return std::span(ring).subspan(piece % depth * size, size); };
  const std::size_t pieces = bench::stream_bytes / size;
  return bench::seconds_of([&] {
    for (std::size_t started = 0, landed = 0; landed < pieces; ++landed) {
      for (; started < std::min(landed + depth, pieces); ++started) {
        gets[started % depth] = ucx.start_get(started * size, buffer(started));
      }
      ucx.wait(gets[landed % depth]);
      bench::check_pattern(buffer(landed), landed * size);
    }
  });
}

}  // namespace

int main() {
  const bench::raw_ucx ucx(bench::stream_bytes);
  ucx.report([&] {
    double fastest = std::numeric_limits<double>::infinity();
    for (const std::size_t kib : {16, 64, 256, 1024, 4096}) {
      for (const std::size_t depth : {1, 4, 16}) fastest = std::min(fastest, stream_seconds(ucx, kib << 10, depth));
    }
    return bench::figures{{"seconds_per_byte", fastest / bench::stream_bytes}};
  });
}
