#include "src/profile/causes.hpp"

#include <boost/icl/interval_map.hpp>
#include <boost/icl/right_open_interval.hpp>

namespace tern::profile {
namespace {

using interval = boost::icl::right_open_interval<std::uint64_t>;

template <class Value>
using range_map = boost::icl::interval_map<std::uint64_t, Value, boost::icl::partial_absorber, std::less,
                                           boost::icl::inplace_identity, boost::icl::inter_section, interval>;

/// Calls `visit(value, begin, size)` for the parts of a range, with `missing` where the map has nothing.
template <class Value, class Visit>
void for_each_part(const range_map<Value>& map, std::uint64_t begin, std::size_t size, const Value& missing,
                   Visit visit) {
  const std::uint64_t end = begin + size;
  for (auto part = map.lower_bound(interval(begin, end)); part != map.end() && part->first.lower() < end; ++part) {
    const std::uint64_t first = std::max(begin, part->first.lower());
    if (first > begin) visit(missing, begin, first - begin);
    begin = std::min(end, part->first.upper());
    visit(part->second, first, begin - first);
  }
  if (begin < end) visit(missing, begin, end - begin);
}

template <class Value>
void assign(range_map<Value>& map, std::uint64_t begin, std::size_t size, const Value& value) {
  map.erase(interval(begin, begin + size));
  map.insert({interval(begin, begin + size), value});
}

}  // namespace

struct causes::ranges {
  range_map<label> arrays;
  /// Of the bytes that are dirty, which the cache keeps few.
  range_map<origin> writers;
};

causes::causes() : ranges_(std::make_unique<ranges>()) {}
causes::~causes() = default;

void causes::name(std::uint64_t begin, std::size_t size, label array) { assign(ranges_->arrays, begin, size, array); }

std::uint64_t& causes::ask(op what, const origin& from, std::uint64_t begin, std::size_t size, bool network) {
  std::uint64_t* first = nullptr;
  for_each_part(ranges_->arrays, begin, size, label{}, [&](label array, std::uint64_t /*at*/, std::size_t bytes) {
    std::uint64_t& asked = table_[{what, from, array, network}].asked;
    asked += bytes;
    if (first == nullptr) first = &asked;
  });
  if (what == op::put) assign(ranges_->writers, begin, size, last_writer_ = from);
  return *first;
}

void causes::add(op what, const origin& from, std::uint64_t begin, std::size_t size, bool network, bool new_message) {
  for_each_part(ranges_->arrays, begin, size, label{}, [&](label array, std::uint64_t at, std::size_t bytes) {
    tally& counts = table_[{what, from, array, network}];
    counts.messages += new_message && at == begin ? 1 : 0;
    counts.bytes += bytes;
  });
}

void causes::get(const origin& from, std::uint64_t begin, std::size_t size, bool network) {
  add(op::get, from, begin, size, network, true);
}

void causes::pass_on(const origin& fetcher, const origin& user, std::uint64_t begin, std::size_t size) {
  for_each_part(ranges_->arrays, begin, size, label{}, [&](label array, std::uint64_t /*at*/, std::size_t bytes) {
    std::uint64_t& paid = table_[{op::get, fetcher, array, true}].bytes;
    const std::uint64_t moved = std::min<std::uint64_t>(bytes, paid);
    paid -= moved;
    table_[{op::get, user, array, true}].bytes += moved;
  });
}

void causes::put(std::uint64_t begin, std::size_t size, bool network, bool new_message) {
  for_each_part(ranges_->writers, begin, size, last_writer_,
                [&](const origin& writer, std::uint64_t at, std::size_t bytes) {
                  add(op::put, writer, at, bytes, network, new_message && at == begin);
                });
  ranges_->writers.erase(interval(begin, begin + size));
}

void causes::other(op what, const origin& from, std::size_t size, bool network) {
  tally& counts = table_[{what, from, 0, network}];
  ++counts.messages;
  counts.bytes += size;
}

bool causes::is_uniform(std::uint64_t begin, std::size_t size) const {
  int parts = 0;
  for_each_part(ranges_->arrays, begin, size, label{}, [&](label, std::uint64_t, std::size_t) { ++parts; });
  return parts == 1;
}

}  // namespace tern::profile
