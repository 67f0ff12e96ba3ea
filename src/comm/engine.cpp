#include "src/comm/engine.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <tern/detail/processor.hpp>
#include <thread>

#include "src/diagnostics.hpp"

namespace tern::comm {
namespace {

/// How often a transport without a descriptor, or a full mailbox, is tried.
constexpr duration poll_period = 100us;
/// A waiting thread spins, then yields, then sleeps. Waking an idle core takes tens of microseconds.
constexpr duration spin_time = 10us;
constexpr duration yield_time = 1ms;
constexpr duration oversubscribed_yield_time = 50us;
constexpr unsigned polls_before_yield = 16;

/// The worker gets the lease after `lease_burst` uses within `lease_tick`, and keeps it with `lease_upkeep` a tick.
constexpr duration lease_tick = 400us;
constexpr unsigned lease_burst = 16;
constexpr unsigned lease_upkeep = 8;

}  // namespace

engine::engine(node& node)
    : node_(node),
      own_(node.mailbox_of(node.rank())),
      post_(node),
      oversubscribed_(node.ranks_on_host() > static_cast<int>(std::thread::hardware_concurrency())) {
  helper_.add(node_.bell());
  helper_.watch(node_.bell(), true);
}

void engine::start() {
  if (rank_count() > 1) helper_.start([this](helper::causes woken) { help(woken); });
}

void engine::connect(std::shared_ptr<rma::transport> transport) {
  network_ = std::make_unique<tracked_transport>(std::move(transport));
  network_fd_ = network_->event_descriptor();
  if (network_fd_ >= 0) helper_.add(network_fd_);
}

void engine::send(int rank, wire body) {
  rma::bytes payload = std::move(body).release();
  if (rank == node_.rank()) return to_self_.push_back(std::move(payload));
  bytes_sent_ += payload.size();
  if (!node_.contains(rank)) return network_->send(rank, std::move(payload));
  post_.send(rank, std::move(payload));
  alarm_stale_ |= post_.has_backlog();
}

void engine::request_service_at(instant when) {
  service_at_ = when;
  alarm_stale_ |= when < alarm_at_;
}

bool engine::dispatch(std::optional<rma::message> next) {
  if (!next) return false;
  wire body(std::move(next->payload));
  handlers_.at(static_cast<std::size_t>(body.get<topic>()))(next->source, body);
  return true;
}

bool engine::deliver() noexcept {
  bool any = false;
  try {
    for (bool more = true; more; any |= more) {
      more = false;
      if (post_.has_mail()) {
        while (dispatch(post_.receive())) more = true;
      }
      while (network_ && dispatch(network_->receive())) more = true;
      while (!to_self_.empty()) {
        rma::message own{rank(), std::move(to_self_.front())};
        to_self_.pop_front();
        more = dispatch(std::move(own));
      }
      if (!more && std::exchange(service_due_, false)) {
        service_();
        more = true;
      }
    }
  } catch (const std::exception& failure) {
    fatal(fmt::format("rank {} failed to handle a message: {}", rank(), failure.what()));
  }
  return any;
}

bool engine::poll() {
  post_.advance();
  const bool progressed = network_ && network_->progress();
  return deliver() || progressed;
}

void engine::begin_wait() {
  set_lease(false);
  watch_network(false);
  own_.worker.store(presence::polling);
  quiet_since_ = clock::now();
}

bool engine::wait_step(instant deadline) {
  const instant now = clock::now();
  if (now >= service_at_) {
    service_at_ = never;
    service_due_ = true;
  }
  if (poll()) {
    quiet_since_ = now;
  } else if (!oversubscribed_ && now - quiet_since_ < spin_time) {
    detail::processor::relax();
  } else if (now - quiet_since_ < (oversubscribed_ ? oversubscribed_yield_time : yield_time) || !post_.is_settled()) {
    std::this_thread::yield();
  } else {
    rest(now, std::min(deadline, service_at_), true);
  }
  return now < deadline;
}

void engine::pause(unsigned polls) {
  if (polls == 0) watch_network(false);
  if (polls < polls_before_yield) return;
  const instant now = clock::now();
  if (polls == polls_before_yield) paused_since_ = now;
  post_.advance();
  // The target's helper may be waiting for this very core.
  if (now - paused_since_ < (oversubscribed_ ? oversubscribed_yield_time : yield_time))
    return std::this_thread::yield();
  rest(now, never, false);
}

void engine::rest(instant now, instant deadline, bool for_mail) {
  if (is_polled() || post_.has_backlog() || !post_.is_settled()) deadline = std::min(deadline, now + poll_period);
  if (network_fd_ >= 0 && !network_->arm()) return;
  std::array<pollfd, 2> sources{{{network_fd_, POLLIN, 0}, {for_mail ? node_.bell() : -1, POLLIN, 0}}};
  const timespec timeout = to_timespec(deadline - now);
  if (for_mail) {
    helper_.watch(node_.bell(), false);
    own_.worker.store(presence::asleep);
  }
  if (!for_mail || !post_.has_mail())
    ppoll(sources.data(), sources.size(), deadline == never ? nullptr : &timeout, nullptr);
  if (for_mail) {
    own_.worker.store(presence::polling);
    node_.silence_bell();
    helper_.watch(node_.bell(), true);
  }
}

void engine::hand_over() noexcept {
  try {
    do {
      deliver();
    } while (network_ && network_->used() && !hand_over_network());
    post_.settle();
  } catch (const std::exception& failure) {
    fatal(fmt::format("rank {} lost its transport: {}", rank(), failure.what()));
  }
  if (!std::exchange(alarm_stale_, false)) return;
  instant due = service_at_;
  if ((is_polled() && !leased_) || post_.has_backlog()) due = std::min(due, clock::now() + poll_period);
  if (due < alarm_at_) helper_.set_alarm(alarm_at_ = due);
}

/// False if it had to poll, and so may have taken messages in.
bool engine::hand_over_network() {
  if (!keeps_lease()) {
    if (network_fd_ >= 0 && !network_->arm()) {
      if (!network_->progress()) std::this_thread::yield();  // it waits for room in another rank's queue
      return false;
    }
    watch_network(true);
    alarm_stale_ |= is_polled() && alarm_at_ == never;
  } else if (!on_helper_) {
    const unsigned uses = leased_uses_.load(std::memory_order_relaxed) + 1;
    leased_uses_.store(uses, std::memory_order_relaxed);
    if (uses % lease_burst == 0) {  // a worker that only starts transfers still answers
      network_->progress();
      return false;
    }
  }
  network_->forget_use();
  return true;
}

bool engine::keeps_lease() {
  if (leased_ || on_helper_ || rank_count() == 1) return leased_;
  const instant now = clock::now();
  if (now - burst_start_ > lease_tick) {
    burst_start_ = now;
    burst_ = 0;
  }
  if (++burst_ >= lease_burst) set_lease(true);
  return leased_;
}

void engine::set_lease(bool leased) {
  burst_ = 0;
  if (std::exchange(leased_, leased) == leased) return;
  helper_.set_ticks(leased ? lease_tick : duration::zero());
  if (leased) watch_network(false);
}

void engine::watch_network(bool watched) {
  if (network_fd_ >= 0 && std::exchange(network_watched_, watched) != watched) helper_.watch(network_fd_, watched);
}

void engine::help(helper::causes woken) noexcept {
  bool lease_lapsed = false;
  if (woken.tick) {
    const unsigned uses = leased_uses_.load(std::memory_order_relaxed);
    lease_lapsed = uses - std::exchange(uses_at_last_tick_, uses) < lease_upkeep;
  }
  if (!lease_lapsed && !woken.alarm && !woken.descriptor) return;

  const std::lock_guard hold(mutex_);
  on_helper_ = true;
  if (lease_lapsed) set_lease(false);
  if (woken.alarm) alarm_at_ = never;
  if (clock::now() >= service_at_) {
    service_at_ = never;
    service_due_ = true;
  }
  alarm_stale_ = true;
  try {
    // Only under the lock: a sleeping worker may be waiting for this very stroke.
    if (woken.descriptor && node_.members().size() > 1) node_.silence_bell();
    poll();
  } catch (const std::exception& failure) {
    fatal(fmt::format("rank {} lost its transport: {}", rank(), failure.what()));
  }
  hand_over();
  on_helper_ = false;
}

}  // namespace tern::comm
