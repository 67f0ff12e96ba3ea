#pragma once

namespace tern {

/// A line of the user's source, by which the profiler names an access. Calls take one as a last argument, which is the
/// caller's own line by default. A wrapper can pass its caller's on.
struct call_site {
  constexpr explicit call_site(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}

  const char* file;
  int line;
};

}  // namespace tern
