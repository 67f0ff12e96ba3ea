#include "src/sched/overflow.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "src/diagnostics.hpp"
#include "src/sched/stacks.hpp"

namespace tern::sched {
namespace {

constexpr std::size_t signal_stack_size = std::size_t{256} << 10;

const overflow_watch* watch = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local std::uintptr_t stack_bottom = 0;

}  // namespace

overflow_watch::overflow_watch(std::size_t stack_size)
    : message_(fmt::format("tern: stack overflow: a task used more than its {} of stack. Raise TERN_STACK_SIZE.\n",
                           size_text(stack_size))),
      signal_stack_(signal_stack_size) {
  const stack_t own{signal_stack_.data(), 0, signal_stack_.size()};
  sigaltstack(&own, &previous_stack_);
  watch = this;
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_action_);
}

overflow_watch::~overflow_watch() {
  sigaction(SIGSEGV, &previous_action_, nullptr);
  sigaltstack(&previous_stack_, nullptr);
}

void overflow_watch::running_on(std::span<std::byte> stack) {
  stack_bottom = reinterpret_cast<std::uintptr_t>(stack.data());
}

void overflow_watch::on_fault(int signal, siginfo_t* info, void* context) {
  if (stack_bottom != 0 && stack_bottom - reinterpret_cast<std::uintptr_t>(info->si_addr) <= stack_pool::guard_size) {
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, watch->message_.data(), watch->message_.size());
    std::_Exit(EXIT_FAILURE);
  }
  const struct sigaction& previous = watch->previous_action_;
  if ((previous.sa_flags & SA_SIGINFO) != 0) return previous.sa_sigaction(signal, info, context);
  sigaction(signal, &previous, nullptr);
  raise(signal);
}

}  // namespace tern::sched
