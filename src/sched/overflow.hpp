#pragma once

#include <csignal>
#include <span>
#include <string>

#include "rma/os.hpp"

namespace tern::sched {

/// While it lives, a fault in the guard below the running thread's stack ends the job with a message.
/// Any other fault goes to whoever had the signal before.
class overflow_watch {
 public:
  explicit overflow_watch(std::size_t stack_size);
  overflow_watch(const overflow_watch&) = delete;
  overflow_watch& operator=(const overflow_watch&) = delete;
  ~overflow_watch();

  /// For the calling kernel thread.
  static void running_on(std::span<std::byte> stack);

 private:
  static void on_fault(int signal, siginfo_t* info, void* context);

  std::string message_;
  os::mapping signal_stack_;
  stack_t previous_stack_{};
  struct sigaction previous_action_ {};
};

}  // namespace tern::sched
