// What the inline paths call. These frames lie on thread stacks while a thread moves, so they hold no pointer of the
// runtime's across `enter`.

#include <fmt/core.h>

#include <cstring>
#include <tern/placement.hpp>

#include "src/sched/scheduler.hpp"

namespace tern {
namespace {

using sched::enter;
using sched::scheduler;

/// The worker's fence, where the helper has no membarrier. True if that was all that there was to do.
bool only_needs_fence() {
  if (__atomic_load_n(detail::worker.attention, __ATOMIC_RELAXED) != comm::attention::fence) return false;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return __atomic_load_n(detail::worker.attention, __ATOMIC_ACQUIRE) == comm::attention::fence;
}

}  // namespace

bool migrate_to(int target) {
  if (target == rank()) return true;
  enter([target](scheduler& self) { self.migrate_to(self.checked_rank(target)); });
  return target == rank();
}

namespace detail {

wire& task_wire() { return sched::own_scheduler().running()->io.bytes; }

wire& fresh_task_wire() { return task_wire() = wire(); }

[[gnu::noinline]] void scrub_stack() {
  std::array<std::byte, 2048> dead;
  explicit_bzero(dead.data(), dead.size());
}

void poll() noexcept {
  if (!only_needs_fence()) enter([](scheduler& self) { self.at_fork(); });
}

joined join(fork_record& record) {
  if (only_needs_fence() && !sched::fork_index::join_of(record)) return joined::not_taken;
  return enter([&record](scheduler& self) { self.at_join(record); });
}

void run_on_rank(int rank, const fork_site& site, const fork_record& record) {
  enter([&, modes = processor::current_float_modes()](scheduler& self) {
    self.run_on_rank(self.checked_rank(rank), site, record, modes);
  });
}

void reject_private_pointer(const void* data, std::size_t size) {
  enter([bytes = std::span(static_cast<const std::byte*>(data), size)](scheduler& self) {
    // A program that is not position-independent has its heap where ordinary integers are. Taking one for a pointer
    // would fail a right program.
    const auto may_be_integer = [](std::uintptr_t word) { return word <= UINT32_MAX; };
    if (!self.scan().finds_pointer(bytes, sizeof(void*), may_be_integer)) return;
    throw std::logic_error(fmt::format(
        "a value that has to leave rank {} holds a pointer to memory that only that rank has; use tern::global_ptr",
        rank()));
  });
}

}  // namespace detail
}  // namespace tern
