#include "cache/channel.hpp"

#include <bit>

namespace tern::cache {
namespace {

bool leads_into(const transfer& first, const transfer& second) {
  return first.remote.segment == second.remote.segment &&
         first.remote.offset + first.remote.size == second.remote.offset &&
         first.local + first.remote.size == second.local;
}

}  // namespace

bool transfer::join(const transfer& other) {
  const std::size_t size = remote.size + other.remote.size;
  if (size > max_joined) return false;
  if (remote.size == 0 || leads_into(other, *this)) {
    *this = other;
  } else if (!leads_into(*this, other)) {
    return false;
  }
  remote.size = size;
  return true;
}

rma::ticket channel::get(extent from, std::byte* to) {
  drain_puts(from);
  counts_.bytes_fetched += from.size;
  return transport_.get_nb(*from.segment, from.offset, {to, from.size});
}

rma::ticket channel::ordered_get(extent from, std::byte* to) {
  if (gets_.full()) flush_all();
  const rma::ticket ticket = get(from, to);
  gets_.insert(from);
  return ticket;
}

void channel::put(const std::byte* from, extent to) {
  admit_put(to);
  counts_.bytes_written += to.size;
  transport_.put_nb({from, to.size}, *to.segment, to.offset);
}

void channel::put_masked(const std::byte* from, std::span<const std::uint64_t> mask, extent to) {
  admit_put(to);
  for (const std::uint64_t word : mask) counts_.bytes_written += std::popcount(word);
  transport_.put_masked_nb({from, to.size}, mask, *to.segment, to.offset);
}

void channel::admit_put(extent to) {
  if (puts_.full()) flush_all();
  if (puts_.overlaps(to) || gets_.overlaps(to)) flush(to.segment->rank());
  puts_.insert(to);
}

void channel::flush(int rank) {
  transport_.flush(rank);
  puts_.erase_rank(rank);
  gets_.erase_rank(rank);
}

void channel::flush_all() {
  transport_.flush_all();
  puts_.clear();
  gets_.clear();
}

}  // namespace tern::cache
