// The time of a bare ucp_get_nbx from a target that polls.

#include "raw_ucx.hpp"

int main() {
  const bench::raw_ucx ucx(bench::get_sizes.back());
  ucx.report([&] { return bench::time_gets("raw", [&](std::span<std::byte> to) { ucx.wait(ucx.start_get(0, to)); }); });
}
