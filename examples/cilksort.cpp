// Cilk's merge sort over the global heap: sort four quarters, merge them in pairs into a spare array, and merge the
// pairs back. The merges are parallel too. Tasks pass spans around, and only the leaves check elements out.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <tern/tern.hpp>
#include <utility>
#include <vector>

#include "harness.hpp"
#include "sort_keys.hpp"

namespace {

/// Set on every rank before any task runs, so tasks may read it by name.
std::int64_t cutoff = 4096;

bool is_leaf(std::size_t size) { return std::cmp_less_equal(size, cutoff); }

auto low(auto span) { return span.first(span.size() / 2); }
auto high(auto span) { return span.subspan(span.size() / 2); }

/// Cuts the longer run in half, and the other where its keys stop being smaller than the one at that cut.
void merge(tern::global_span<int> a, tern::global_span<int> b, tern::global_span<int> out) {
  if (a.size() < b.size()) std::swap(a, b);
  if (is_leaf(out.size()) || a.size() < 2) {
    auto [left, right, merged] = tern::checkout(a, tern::read, b, tern::read, out, tern::write);
    std::merge(left.begin(), left.end(), right.begin(), right.end(), merged.begin());
    return;
  }
  const std::size_t b_cut = std::ranges::lower_bound(b, high(a).front().get(), std::less<int>()) - b.begin();
  const std::size_t out_cut = low(a).size() + b_cut;
  tern::parallel_invoke([=] { merge(low(a), b.first(b_cut), out.first(out_cut)); },
                        [=] { merge(high(a), b.subspan(b_cut), out.subspan(out_cut)); });
}

void sort(tern::global_span<int> keys, tern::global_span<int> spare) {
  if (is_leaf(keys.size())) {
    const auto leaf = tern::checkout(keys, tern::read_write);
    std::sort(leaf.begin(), leaf.end());
    return;
  }
  const auto a = low(keys), b = high(keys), spare_a = low(spare), spare_b = high(spare);
  tern::parallel_invoke([=] { sort(low(a), low(spare_a)); }, [=] { sort(high(a), high(spare_a)); },
                        [=] { sort(low(b), low(spare_b)); }, [=] { sort(high(b), high(spare_b)); });
  tern::parallel_invoke([=] { merge(low(a), high(a), spare_a); }, [=] { merge(low(b), high(b), spare_b); });
  merge(spare_a, spare_b, keys);
}

void serial_merge(std::span<int> a, std::span<int> b, std::span<int> out) {
  if (a.size() < b.size()) std::swap(a, b);
  if (is_leaf(out.size()) || a.size() < 2) {
    std::merge(a.begin(), a.end(), b.begin(), b.end(), out.begin());
    return;
  }
  const std::size_t b_cut = std::ranges::lower_bound(b, high(a).front()) - b.begin();
  const std::size_t out_cut = low(a).size() + b_cut;
  serial_merge(low(a), b.first(b_cut), out.first(out_cut));
  serial_merge(high(a), b.subspan(b_cut), out.subspan(out_cut));
}

void serial_sort(std::span<int> keys, std::span<int> spare) {
  if (is_leaf(keys.size())) {
    std::sort(keys.data(), keys.data() + keys.size());
    return;
  }
  const auto a = low(keys), b = high(keys), spare_a = low(spare), spare_b = high(spare);
  serial_sort(low(a), low(spare_a));
  serial_sort(high(a), high(spare_a));
  serial_sort(low(b), low(spare_b));
  serial_sort(high(b), high(spare_b));
  serial_merge(low(a), high(a), spare_a);
  serial_merge(low(b), high(b), spare_b);
  serial_merge(spare_a, spare_b, keys);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::int64_t most = std::int64_t{1} << 40;
  std::int64_t n = 16 << 20;
  harness::program program("Sorts random integers with Cilk's four-way merge sort.");
  program.option("-n", n, "Number of keys", 0, most);
  program.option("--cutoff", cutoff, "Keys that one task sorts or merges alone", 1, most);

  const auto parallel = [&](harness::stopwatch& watch) {
    tern::global_vector<int> keys(n), spare(n);
    tern::name(keys.span(), "keys");
    tern::name(spare.span(), "spare");
    sort_keys::generate(keys.span());
    watch.time([&] { sort(keys.span(), spare.span()); });
    return sort_keys::inspect(keys.span());
  };
  const auto serial = [&](harness::stopwatch& watch) {
    std::vector<int> keys(n), spare(n);
    sort_keys::generate(keys);
    watch.time([&] { serial_sort(keys, spare); });
    return sort_keys::inspect(keys);
  };
  return program.main(argc, argv, {parallel, serial, [&] { return sort_keys::when_sorted(n); }});
}
