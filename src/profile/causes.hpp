#pragma once

#include <compare>
#include <map>
#include <memory>
#include <tern/call_site.hpp>

#include "src/profile/events.hpp"

namespace tern::profile {

/// The code on whose behalf bytes move.
struct origin {
  const char* file = nullptr;
  int line = 0;
  label region = 0;
  bool cached = false;  ///< Not a bulk copy, and not a window.

  auto operator<=>(const origin&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Traffic by cause. A get belongs to the access in progress, and a put to the access that last wrote its bytes.
/// A message that spans arrays or writers shares out its bytes, and counts for the first. Ranges are in `places`.
class causes {
 public:
  struct key {
    op what;
    origin from;
    label array;
    bool network;

    auto operator<=>(const key&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  struct tally {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
    std::uint64_t asked = 0;
  };

  causes();
  ~causes();

  /// 0 takes the name away.
  void name(std::uint64_t begin, std::size_t size, label array);
  /// Returns the count of the range's first byte, which stays where it is.
  std::uint64_t& ask(op what, const origin& from, std::uint64_t begin, std::size_t size, bool network);
  void get(const origin& from, std::uint64_t begin, std::size_t size, bool network);
  /// Moves fetched bytes from the access that read them ahead to the one that came to use them.
  void pass_on(const origin& fetcher, const origin& user, std::uint64_t begin, std::size_t size);
  /// One run of a put's bytes.
  void put(std::uint64_t begin, std::size_t size, bool network, bool new_message);
  /// Traffic that belongs to no array.
  void other(op what, const origin& from, std::size_t size, bool network);
  /// Whether the bytes all have one name.
  [[nodiscard]] bool is_uniform(std::uint64_t begin, std::size_t size) const;

  [[nodiscard]] const std::map<key, tally>& table() const { return table_; }

 private:
  struct ranges;

  void add(op what, const origin& from, std::uint64_t begin, std::size_t size, bool network, bool new_message);

  std::unique_ptr<ranges> ranges_;
  std::map<key, tally> table_;
  origin last_writer_;
};

}  // namespace tern::profile
