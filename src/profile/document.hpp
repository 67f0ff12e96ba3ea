#pragma once

#include <string>

#include "src/profile/json.hpp"
#include "src/profile/labels.hpp"
#include "src/profile/recorder.hpp"

/// The parts of profile.json. docs/profile-format.md describes them.
namespace tern::profile {

inline constexpr int format_version = 1;

/// The keys of a rank that come from its recorder.
json describe(const records& recorded, const labels& names, std::uint64_t cache_hits);

/// What the work and the span predict, beside the time that `rank_count` ranks took.
json describe_model(double work, double span, int rank_count, double run_seconds);

/// Adds up the ranks as they are written, for the lines that are printed at exit.
class summary {
 public:
  void add_rank(const json& rank);
  [[nodiscard]] double work() const { return time_[index(activity::user)]; }
  [[nodiscard]] std::string text(const json& top_level) const;

 private:
  std::array<double, activity_names.size()> time_{};
  std::map<std::string, std::uint64_t> network_bytes_;
  std::map<std::string, std::uint64_t> bytes_by_source_;
  std::uint64_t steals_ = 0;
  std::uint64_t migrations_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace tern::profile
