#pragma once

#include <exception>
#include <tern/detail/wire.hpp>

namespace tern::sched {

/// Writes the nearest standard type and the message.
void put_exception(detail::wire& out, const std::exception_ptr& exception);
std::exception_ptr get_exception(detail::wire& in);

/// The exceptions that a thread is handling or unwinding from: `__cxa_eh_globals` of the Itanium C++ ABI.
struct exception_state {
  void* caught = nullptr;
  unsigned uncaught = 0;

  [[nodiscard]] bool is_live() const { return caught != nullptr || uncaught != 0; }
  /// Trades places with that of the calling kernel thread.
  void swap_with_current();
};

}  // namespace tern::sched
