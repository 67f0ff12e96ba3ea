#pragma once

#include <cstdint>
#include <string_view>
#include <tern/global_span.hpp>

namespace tern {
namespace detail {

void name(address at, std::size_t bytes, std::string_view name);

}  // namespace detail

/// While it lives, the profiler files the calling thread's traffic under `name`, and that of the tasks that it forks,
/// wherever they run. The innermost region counts. It does nothing without TERN_PROFILE.
class [[nodiscard]] region {
 public:
  explicit region(std::string_view name);
  region(const region&) = delete;
  region& operator=(const region&) = delete;
  ~region();

 private:
  std::uint64_t label_ = 0;
  std::uint64_t outer_ = 0;
  std::int64_t opened_at_ = 0;
  int opened_on_ = -1;
};

/// Names a range in the profile, until it is freed or named again. Any task or rank may call it, alone.
/// It costs a message a rank under TERN_PROFILE, and otherwise nothing.
template <class T>
void name(global_span<T> range, std::string_view name) {
  detail::name(range.data().address(), range.size_bytes(), name);
}

}  // namespace tern
