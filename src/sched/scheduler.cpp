#include "src/sched/scheduler.hpp"

#include <fmt/core.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <tern/error.hpp>

#include "src/diagnostics.hpp"
#include "src/sched/overflow.hpp"

namespace tern::sched {
namespace {

namespace context = boost::context::detail;
using comm::message;
using comm::topic;

/// A thread that asks something of the scheduler jumps to it with one of these.
struct errand {
  void (*function)(scheduler&, void*);
  void* argument;
};

/// The scheduler jumps back with a `detail::joined`, or with this: the thread's `io.exception` is to be thrown.
constexpr std::uintptr_t must_throw = 3;

/// Stack that a new thread finds zeroed, so that what an earlier one left there does not pin it.
constexpr std::size_t cleared_depth = std::size_t{8} << 10;

// A thread finds its scheduler here each time, because its stack must not say which rank it is on.
[[gnu::tls_model("initial-exec")]] thread_local scheduler* own = nullptr;
/// Where the scheduler waits, while user code runs on a thread's stack.
[[gnu::tls_model("initial-exec")]] thread_local context::fcontext_t way_back = nullptr;

[[noreturn, gnu::noinline]] void throw_outcome() {
  std::rethrow_exception(std::exchange(own->running()->io.exception, nullptr));
}

[[gnu::noinline]] void keep_exception() {
  own->running()->io = {outcome::kind::thrown, {}, std::current_exception(), {}};
}

[[gnu::noinline]] std::pair<void (*)(void*), void*> begin_thread() {
  const thread& self = *own->running();
  detail::processor::set_float_modes(self.modes);
  return {self.body, self.argument};
}

std::uintptr_t verdict_on(outcome& result) {
  switch (result.what) {
    case outcome::kind::declined:
      return static_cast<std::uintptr_t>(detail::joined::not_taken);
    case outcome::kind::packed:
      return static_cast<std::uintptr_t>(detail::joined::packed);
    case outcome::kind::boxed:
      return static_cast<std::uintptr_t>(detail::joined::boxed);
    case outcome::kind::thrown:
      break;
  }
  if (!result.exception) result.exception = get_exception(result.bytes);
  return must_throw;
}

}  // namespace

scheduler& own_scheduler() {
  if (own == nullptr)
    throw std::logic_error("Tern was called without a tern::runtime, or not from the thread that made it");
  return *own;
}

scheduler::scheduler(comm::engine& engine, const options& options, memory_hooks memory,
                     const comm::gather_function& all_gather)
    : engine_(engine),
      memory_(std::move(memory)),
      worker_(detail::worker),
      stacks_(engine.rank(), engine.rank_count(), options.stack_size),
      scanner_(stacks_, all_gather),
      thief_(engine),
      refusals_(engine) {
  if (engine.rank_count() > 1 << join_id::rank_bits) {
    throw error(fmt::format("Tern runs on at most {} ranks", 1 << join_id::rank_bits));
  }
  if (engine.rank_count() > 1) {
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0) {
      engine_.attention() |= comm::attention::fence;
    }
    if (options.stress_seed) {
      stress_.emplace(*options.stress_seed * engine.rank_count() + engine.rank());
      engine_.attention() |= comm::attention::stress;
    }
  }
  listen_for_joins();
  listen_for_thieves();
  listen_for_threads();
  engine_.on(topic::end_of_run, [this](int /*source*/, wire& body) { end_run(outcome::unpack(body)); });
  own = this;
}

scheduler::~scheduler() { own = nullptr; }

detail::joined scheduler::enter(void (*function)(scheduler&, void*), void* argument) {
  if (way_back == nullptr) {
    scheduler& self = own_scheduler();
    const std::lock_guard hold(self.engine_);
    function(self, argument);
    return detail::joined::not_taken;
  }
  errand asked{function, argument};
  const context::transfer_t answer = context::jump_fcontext(std::exchange(way_back, nullptr), &asked);
  way_back = answer.fctx;
  const auto verdict = reinterpret_cast<std::uintptr_t>(answer.data);
  if (verdict == must_throw) throw_outcome();
  return static_cast<detail::joined>(verdict);
}

void scheduler::thread_main(context::transfer_t from) {
  way_back = from.fctx;
  try {
    const auto [body, argument] = begin_thread();
    body(argument);
  } catch (...) {
    keep_exception();
  }
  enter([](scheduler& self, void* /*unused*/) { self.finish(); }, nullptr);
}

outcome scheduler::run(void (*root)(void*), void* argument) {
  const instant start = clock::now();
  forks_under_stress_ = 0;
  if (engine_.rank() == 0) {
    std::optional<stack_id> id;  // those of the last run may still be on their way back
    engine_.wait_until([&] { return id || (id = stacks_.take()); });
    resume(spawn(id.value(), root, argument, detail::processor::current_float_modes()));
  }
  while (!root_outcome_) {
    stirred_ = false;
    if (thread* next = next_thread()) {
      thief_.withdraw();
      resume(*next);
      continue;
    }
    if (!stacks_.has_spare()) thief_.withdraw();
    engine_.wait_until([this] { return stirred_; }, stacks_.has_spare() ? thief_.seek() : never);
  }
  stacks_.trim();
  time_in_runs_ += clock::now() - start;
  outcome result = *std::exchange(root_outcome_, std::nullopt);
  verdict_on(result);
  return result;
}

/// Passes the root's outcome down a binomial tree.
void scheduler::end_run(outcome root) {
  const int rank = engine_.rank();
  for (int distance = static_cast<int>(std::bit_ceil(static_cast<unsigned>(rank) + 1));
       rank + distance < engine_.rank_count(); distance *= 2) {
    wire out = message(topic::end_of_run);
    root.pack(out);
    engine_.send(rank + distance, std::move(out));
  }
  root_outcome_ = std::move(root);
  stirred_ = true;
}

thread& scheduler::spawn(stack_id id, void (*body)(void*), void* argument, detail::processor::float_modes modes) {
  auto created = std::make_unique<thread>();
  created->id = id;
  created->stack = stacks_.occupy(id);
  std::ranges::fill(created->stack.last(cleared_depth), std::byte{0});
  created->context = context::make_fcontext(std::to_address(created->stack.end()), created->stack.size(), thread_main);
  created->body = body;
  created->argument = argument;
  created->modes = modes;
  created->io.what = outcome::kind::packed;
  return *(threads_[id] = std::move(created));
}

thread* scheduler::next_thread() {
  if (!ready_.empty()) {
    thread* next = ready_.front();
    ready_.pop_front();
    return next;
  }
  while (!tasks_.empty()) {
    packed_task task = std::move(tasks_.front());
    tasks_.pop_front();
    if (thread* next = start_task(std::move(task))) return next;
  }
  return start_in_place();
}

/// A task that cannot start here goes back to its parent.
thread* scheduler::start_task(packed_task task) {
  std::optional<stack_id> id;
  try {
    const detail::code_pointer code = detail::get_code(task.code_and_closure);
    if (task.placed || stacks_.has_spare()) id = stacks_.take();
    if (!id)
      throw error(fmt::format("rank {} has no stack left: too many on_rank calls are open at once", engine_.rank()));
    thread& started = spawn(
        *id, [](void* run_packed) { reinterpret_cast<detail::code_pointer>(run_packed)(); },
        reinterpret_cast<void*>(code), task.modes);
    started.parent = task.parent;
    started.placed = task.placed;
    started.io.bytes = std::move(task.code_and_closure);
    if (!task.placed && task.parent.rank != engine_.rank()) ++counts_.steals;
    return &started;
  } catch (const error&) {
    if (id) stacks_.give_back(*id);
    outcome refused;
    if (task.placed) {
      refused.what = outcome::kind::thrown;
      put_exception(refused.bytes, std::current_exception());
    }
    report(task.parent, std::move(refused), {}, false);
    return nullptr;
  }
}

/// Runs a waiting thread's fork where it lies. Both threads stay on this rank until the join.
thread* scheduler::start_in_place() {
  for (; !lenders_.empty() && stacks_.has_spare(); lenders_.pop_back()) {
    thread& lender = *lenders_.back();
    fork_index::entry* fork = lender.forks.oldest_untaken();
    if (fork == nullptr) continue;
    thread& started = spawn(stacks_.take().value(), fork->site->run_in_place, fork->record,
                            lender.forks.modes_of(*fork, lender.vector_modes));
    started.parent = join_id{engine_.rank(), joins_.open(nullptr, {}, {})};
    started.in_place = true;
    ++lender.borrowers;
    fork_index::take(*fork, *started.parent);
    return &started;
  }
  return nullptr;
}

void scheduler::resume(thread& next) {
  std::erase(lenders_, &next);
  memory_.acquire();
  std::uintptr_t verdict = verdict_on(next.io);
  running_ = &next;
  next.stays_for_now = false;
  next.exceptions.swap_with_current();
  outside_ = worker_;
  worker_.top = next.top;
  worker_.pins = next.pins;
  worker_.vector_modes = next.vector_modes;
  worker_.attention = reinterpret_cast<const std::uint32_t*>(&engine_.attention());
  overflow_watch::running_on(next.stack);

  revisit_delay_ = {};
  if (!requests_.empty()) engine_.request_service();

  // Once an errand has suspended it, `next` may be gone.
  for (bool first = true; running_ != nullptr; first = false) {
    engine_.unlock();
    if (first) resumed_at_ = clock::now();
    const context::transfer_t from = context::jump_fcontext(next.context, reinterpret_cast<void*>(verdict));
    engine_.lock();
    next.context = from.fctx;
    verdict = static_cast<std::uintptr_t>(detail::joined::not_taken);
    try {
      const errand asked = *static_cast<errand*>(from.data);
      asked.function(*this, asked.argument);
    } catch (const std::exception& failure) {
      if (running_ == nullptr) fatal(failure.what());
      next.io.exception = std::current_exception();
      verdict = must_throw;
    } catch (...) {
      next.io.exception = std::current_exception();
      verdict = must_throw;
    }
  }
}

thread& scheduler::suspend() {
  thread& self = *std::exchange(running_, nullptr);
  const instant now = clock::now();
  self.ran += now - resumed_at_;
  self.exceptions.swap_with_current();
  self.top = std::exchange(worker_.top, outside_.top);
  self.pins = std::exchange(worker_.pins, outside_.pins);
  self.vector_modes = worker_.vector_modes;
  worker_.attention = outside_.attention;
  self.forks.refresh(self.top, now);
  if (self.forks.oldest_untaken() != nullptr) lenders_.push_back(&self);
  stop_offering(now);
  return self;
}

void scheduler::finish() {
  thread& self = suspend();
  outcome result = std::move(self.io);
  const bool threw = result.exception != nullptr;
  result.what = threw ? outcome::kind::thrown : self.in_place ? outcome::kind::boxed : outcome::kind::packed;
  if (self.in_place) {
    result.pins_left = self.pins;
  } else if (threw) {
    put_exception(result.bytes, result.exception);
  }
  const thread_state ended = self;
  destroy(self);
  if (const int owner = stacks_.owner(ended.id); owner == engine_.rank()) {
    stacks_.give_back(ended.id);
  } else {
    engine_.send(owner, message(topic::stack_free, ended.id));
  }

  memory_.release();
  if (!ended.parent) return end_run(std::move(result));
  if (!result.pins_left) result.exception = nullptr;
  report(*ended.parent, std::move(result), ended.ran, ready_.empty() && tasks_.empty() && lenders_.empty());
}

void scheduler::destroy(thread& gone) {
  const stack_id id = gone.id;
  std::erase(lenders_, &gone);
  stacks_.vacate(id);
  threads_.erase(id);
}

}  // namespace tern::sched
