// Moving a stack needs the same code at the same addresses on every rank, so a program starts over once with address
// randomisation off. The library is linked with -z initfirst: this runs before any other initialiser, libc's included,
// so it keeps to system calls. If a step fails, the program simply goes on, and its threads stay on their ranks.

#include <sys/auxv.h>
#include <sys/personality.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <span>
#include <string_view>

namespace {

constexpr unsigned long query = 0xffffffff;
/// Tells the second start that it was Tern that switched randomisation off.
constexpr std::string_view marker = "_TERN_RESTARTED=1";

[[gnu::constructor(101)]] void restart_without_randomisation(int /*argc*/, char** argv, char** envp) {
  if (environ != nullptr) return;  // libc is up, so this is a dlopen in a running program
  std::size_t count = 0;
  while (envp[count] != nullptr) ++count;
  const std::span<char*> variables(envp, count);
  const auto has = [variables](auto test) { return std::any_of(variables.begin(), variables.end(), test); };

  const int persona = personality(query);
  if (persona < 0) return;
  if (has([](std::string_view each) { return each == marker; })) {
    // The layout is fixed by now. The program's own children get randomisation back, and do not see the marker.
    personality(persona & ~ADDR_NO_RANDOMIZE);
    for (char* each : variables) {
      if (each == marker) each[marker.size() - 1] = '0';
    }
    return;
  }
  const bool unfit = getauxval(AT_SECURE) != 0 || getauxval(AT_BASE) == 0 ||  // set-uid, or started through ld.so
                     has([](std::string_view each) {
                       return each == "TERN_KEEP_ASLR=1" ||
                              (each.starts_with("LD_PRELOAD=") && each.find("vgpreload") != std::string_view::npos);
                     });
  if (unfit || (persona & ADDR_NO_RANDOMIZE) != 0) return;

  std::array<char, PATH_MAX> program{};
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) return;
  auto** extended = static_cast<const char**>(__builtin_alloca((count + 2) * sizeof(char*)));
  std::copy(variables.begin(), variables.end(), extended);
  extended[count] = marker.data();
  extended[count + 1] = nullptr;
  if (personality(persona | ADDR_NO_RANDOMIZE) < 0) return;
  execve(program.data(), argv, const_cast<char**>(extended));
  personality(persona);
}

}  // namespace
