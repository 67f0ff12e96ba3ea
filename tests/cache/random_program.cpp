#include "random_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "validator.hpp"

namespace tern::testing {
namespace {

/// The model's addresses run through the segments of this many ranks.
constexpr std::size_t homes = 2;

}  // namespace

random_program::random_program(std::size_t cache_size, cache::policy policy, std::uint64_t seed, coverage& covered)
    : cache_size_(cache_size),
      segment_size_(cache_size + 3 * os::page_size),
      shape_(cache_size),
      random_(seed),
      covered_(covered),
      model_(ranks, homes * segment_size_),
      cluster_(ranks, segment_size_, cache_size, policy, seed) {
  for (std::size_t& cursor : cursors_) cursor = below(homes * segment_size_);
}

void random_program::run(int steps) {
  for (int i = 0; i < steps; ++i) {
    if (below(8) == 0) rank_ = static_cast<int>(below(ranks));
    calm_ = i / (steps / 4) % 2 == 1;
    step();
    cluster_.network().stir();
    if (i % 8 == 0) cache::validator::check(cache());
  }
  finish();
}

void random_program::step() {
  struct choice {
    std::size_t weight;
    void (*act)(random_program&);
  };
  static constexpr std::array<choice, 16> choices{{
      {60, [](random_program& p) { p.read(purpose::read); }},
      {4, [](random_program& p) { p.read(purpose::bulk_get); }},
      {36, [](random_program& p) { p.write(); }},
      {4, [](random_program& p) { p.scatter(); }},
      {4, [](random_program& p) { p.put_nb(); }},
      {20, [](random_program& p) { p.peek(); }},
      {30, [](random_program& p) { p.borrow(); }},
      {20, [](random_program& p) { p.give_back(p.pick_hold(purpose::loan)); }},
      {4, [](random_program& p) { p.cache().prefetch(p.extent_of(p.pick())); }},
      {24, [](random_program& p) { p.complete(); }},
      {3, [](random_program& p) { p.flush(); }},
      {5, [](random_program& p) { p.release(); }},
      {5, [](random_program& p) { p.acquire(); }},
      {3, [](random_program& p) { p.discard(); }},
      {2, [](random_program& p) { p.freeze(); }},
      {2, [](random_program& p) { p.thaw(); }},
  }};
  std::size_t total = 0;
  for (const choice& c : choices) total += c.weight;
  std::size_t draw = below(total);
  const auto* chosen = choices.begin();
  for (; draw >= chosen->weight; ++chosen) draw -= chosen->weight;
  chosen->act(*this);
}

rma::bytes random_program::random_bytes(std::size_t size) {
  rma::bytes values(size);
  for (std::size_t i = 0; i < size; i += sizeof(std::uint64_t)) {
    const std::uint64_t word = random_();
    std::memcpy(&values[i], &word, std::min(sizeof word, size - i));
  }
  return values;
}

/// Any bytes of one segment: mostly few, and mostly near a cursor or next in its stream.
interval random_program::pick() {
  const std::size_t space = homes * segment_size_;
  const std::size_t sub = shape_.sub_size();
  const std::array limits{std::size_t{9}, std::size_t{25}, sub / 2, sub, 3 * sub, 3 * sub, 12 * sub};
  std::size_t size = below(limits[below(limits.size())]);
  if (below(24) == 0) size = below(below(12) == 0 ? cache_size_ / 2 : 2 * shape_.block_size());

  const std::size_t which = below(cursors_.size());
  std::size_t& cursor = cursors_[which];
  std::size_t begin = cursor;
  const std::size_t manner = below(8);
  if (manner < 2) {
    begin = below(space);
  } else if (manner < 7) {
    begin = (cursor + space + below(8 * sub) - 4 * sub) % space;
  } else if (which % 2 == 0) {
    cursor = (cursor + size) % space;
  } else {
    begin = cursor = (cursor + space - size) % space;
  }
  return {begin, std::min(begin + size, os::round_up(begin + 1, segment_size_))};
}

/// As `pick`, but cut short at the first hold that conflicts and at the first byte that is not allowed.
template <class Conflict, class Allowed>
interval random_program::pick(Conflict conflicts, Allowed allowed) {
  interval where = pick();
  for (const hold& h : holds_) {
    if (h.where.end > where.begin && conflicts(h)) where.end = std::clamp(h.where.begin, where.begin, where.end);
  }
  std::size_t end = where.begin;
  while (end < where.end && allowed(end)) ++end;
  return {where.begin, end};
}

interval random_program::pick_to_read() {
  return pick([](const hold& h) { return h.writes(); }, [](std::size_t) { return true; });
}

/// A rank's own unfinished copies do not keep it from writing: they must come out as if they had finished at once.
interval random_program::pick_to_write() {
  return pick([&](const hold& h) { return h.what == purpose::loan || h.what == purpose::frozen || h.rank != rank_; },
              [&](std::size_t address) { return model_.may_write(rank_, address); });
}

random_program::hold_iterator random_program::pick_hold(purpose what) {
  std::vector<hold_iterator> candidates;
  for (auto h = holds_.begin(); h != holds_.end(); ++h) {
    if (h->what == what && (what == purpose::frozen || h->rank == rank_)) candidates.push_back(h);
  }
  return candidates.empty() ? holds_.end() : candidates[below(candidates.size())];
}

cache::extent random_program::extent_of(interval where, int rank) {
  return cluster_.extent_of(rank, static_cast<int>(where.begin / segment_size_), where.begin % segment_size_,
                            where.size());
}

void random_program::compare(const char* what, interval where, const memory_model::expectation& expected,
                             const std::byte* actual) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!expected[i]) continue;
    ++covered_.bytes_checked;
    if (expected[i] != actual[i]) {
      throw std::runtime_error(
          fmt::format("rank {}: byte {} of {} [{}, {}) is wrong", rank_, i, what, where.begin, where.end));
    }
  }
}

void random_program::read(purpose what) {
  const interval where = pick_to_read();
  hold& h = holds_.emplace_back(hold{what, rank_, where, model_.expect(rank_, where), rma::bytes(where.size())});
  if (what == purpose::read) {
    cache().read(extent_of(where), h.buffer.data());
  } else {
    cache().get_nb(extent_of(where), h.buffer.data());
  }
}

void random_program::write() {
  const interval where = pick_to_write();
  const rma::bytes values = random_bytes(where.size());
  cache().write(values.data(), extent_of(where));
  model_.write(rank_, where.begin, values);
}

void random_program::scatter() {
  const interval where = pick_to_write();
  for (std::size_t at = where.begin; at < std::min(where.end, where.begin + 64); at += 2 + below(3)) {
    const rma::bytes value = random_bytes(1);
    cache().write(value.data(), extent_of({at, at + 1}));
    model_.write(rank_, at, value);
  }
}

void random_program::put_nb() {
  const interval where = pick_to_write();
  const hold& h = holds_.emplace_back(hold{purpose::bulk_put, rank_, where, {}, random_bytes(where.size())});
  cache().put_nb(h.buffer.data(), extent_of(where));
  model_.write(rank_, where.begin, h.buffer);
}

void random_program::peek() {
  const interval asked = pick();
  const cache::extent wanted = extent_of(asked);
  const cache::resident run = cache().peek(wanted);
  if (run.data.empty()) return;
  ++covered_.peeks;
  if (run.offset > wanted.offset || run.offset + run.data.size() < wanted.offset + wanted.size ||
      run.offset + run.data.size() > segment_size_) {
    throw std::runtime_error("a run does not hold what was asked for, or leaves its segment");
  }
  const std::size_t begin = asked.begin - (wanted.offset - run.offset);
  const interval where{begin, begin + run.data.size()};
  auto expected = model_.expect(rank_, where);
  for (const hold& h : holds_) {
    if (!h.writes()) continue;
    for (std::size_t at = std::max(begin, h.where.begin); at < std::min(where.end, h.where.end); ++at) {
      expected[at - begin].reset();
    }
  }
  if (below(16) == 0) release();  // As the helper thread may, while the worker reads the run.
  cluster_.network().stir();
  compare("a peek", where, expected, run.data.data());
}

void random_program::borrow() {
  const auto mode = std::array{access::read, access::read_write, access::write}[below(3)];
  interval where = mode == access::read ? pick_to_read() : pick_to_write();
  for (std::size_t at = where.begin; mode != access::write && at < where.end; ++at) {
    if (!model_.sees(rank_, at)) where.end = at;
  }
  const cache::extent wanted = extent_of(where);
  std::byte* lent = cache().borrow(wanted, mode);
  ++(lent != nullptr ? covered_.loans : covered_.refused_loans);
  if (lent == nullptr) return;
  const auto slots = cache().memory();
  if (lent < slots.data() || lent + where.size() > slots.data() + slots.size() ||
      reinterpret_cast<std::uintptr_t>(lent) % os::page_size != wanted.offset % os::page_size) {
    throw std::runtime_error("a loan has the wrong address");
  }
  hold& loan = holds_.emplace_back(hold{purpose::loan, rank_, where, {}, {}, mode, lent});
  if (mode != access::write) loan.expected = model_.expect(rank_, where);
  for (std::size_t at = where.begin; loan.writes() && at < where.end; ++at) {
    if (!model_.released(at)) loan.were_dirty.push_back(at);
  }
  if (mode == access::write) use_loan(loan);
}

/// Checks that a loan is as it was left, and changes it if it is writable.
void random_program::use_loan(hold& loan) {
  loan.ready = true;
  compare("a loan", loan.where, loan.expected, loan.lent);
  if (!loan.writes()) return;
  loan.buffer = random_bytes(loan.where.size());
  loan.expected.assign(loan.buffer.begin(), loan.buffer.end());
  std::copy(loan.buffer.begin(), loan.buffer.end(), loan.lent);
}

void random_program::give_back(hold_iterator loan) {
  if (loan == holds_.end()) return;
  if (!loan->ready && below(4) != 0) complete();
  if (loan->ready) use_loan(*loan);
  const bool written = loan->ready && loan->writes() && below(6) != 0;
  cache().give_back(extent_of(loan->where), loan->mode, written);
  if (written) {
    model_.write(rank_, loan->where.begin, loan->buffer);
  } else {
    for (const std::size_t at : loan->were_dirty) model_.spoil(at);
  }
  holds_.erase(loan);
}

void random_program::complete() {
  cache().complete();
  holds_.remove_if([&](hold& h) {
    if (h.rank != rank_) return false;
    if (h.what == purpose::loan && (!h.ready || below(4) == 0)) use_loan(h);
    if (h.what == purpose::read) compare("a read", h.where, h.expected, h.buffer.data());
    return h.what == purpose::read;
  });
}

void random_program::flush() {
  cache().flush();
  holds_.remove_if([&](const hold& h) {
    if (h.rank != rank_ || (h.what != purpose::bulk_get && h.what != purpose::bulk_put)) return false;
    compare("a bulk get", h.where, h.expected, h.buffer.data());
    return true;
  });
}

void random_program::release() {
  cache().release();
  model_.release(rank_);
}

void random_program::acquire() {
  if (calm_) return;
  cache().acquire();
  model_.acquire(rank_);
}

void random_program::discard() {
  const interval where = pick_to_write();
  cache().discard(extent_of(where));
  for (std::size_t at = where.begin; at < where.end; ++at) model_.discard(at);
}

/// One id for up to three extents, of which each rank may or may not hear.
void random_program::freeze() {
  const std::uint64_t id = ++last_freeze_;
  for (std::size_t count = 1 + below(3); count != 0; --count) {
    const interval where =
        pick([](const hold& h) { return h.writes(); }, [&](std::size_t address) { return model_.released(address); });
    holds_.emplace_back(hold{purpose::frozen, rank_, where}).id = id;
    for (int rank = 0; rank < ranks; ++rank) {
      if (below(4) != 0) cluster_.cache_of(rank).freeze(id, extent_of(where, rank));
    }
  }
}

void random_program::thaw() {
  const auto frozen = pick_hold(purpose::frozen);
  if (frozen == holds_.end()) return;
  const std::uint64_t id = frozen->id;
  for (int rank = 0; rank < ranks; ++rank) cluster_.cache_of(rank).thaw(id);
  holds_.remove_if([&](const hold& h) { return h.id == id; });
}

void random_program::finish() {
  for (rank_ = 0; rank_ < ranks; ++rank_) {
    complete();
    for (auto loan = pick_hold(purpose::loan); loan != holds_.end(); loan = pick_hold(purpose::loan)) give_back(loan);
    release();
    flush();
    cache::validator::check(cache());

    const cache::counters& counts = cache().counts();
    const traffic sent = cluster_.network().traffic_of(rank_);
    if (counts.bytes_fetched != sent.bytes_got || counts.bytes_written != sent.bytes_put) {
      throw std::runtime_error("the cache and the network disagree about the bytes moved");
    }
    covered_.counts.hits += counts.hits;
    covered_.counts.misses += counts.misses;
    covered_.counts.bytes_ahead += counts.bytes_ahead;
    covered_.counts.bytes_kept += counts.bytes_kept;
    covered_.counts.evictions += counts.evictions;
    covered_.masked_puts += sent.masked_puts;
  }
  rank_ = 0;
  model_.acquire(rank_);
  for (std::size_t home = 0; home < homes; ++home) {
    const interval all{home * segment_size_, (home + 1) * segment_size_};
    compare("home memory", all, model_.expect(rank_, all), cluster_.home_of(static_cast<int>(home)));
  }
}

}  // namespace tern::testing
