#pragma once

#include <ucp/api/ucp.h>

#include <vector>

#include "rma/mpi_support.hpp"
#include "rma/ucx/request.hpp"

namespace tern::rma::ucx {

/// The kinds of active message.
enum class channel : unsigned { greeting, message, write, written };

/// A UCP context and worker with a working connection to every rank, this one included.
///
/// The endpoints die with the worker. Closing them one by one would need answers from ranks that may be gone, so the
/// owner instead brings all traffic to rest first.
class worker {
 public:
  /// Collective.
  explicit worker(const communicator& ranks);
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;

  [[nodiscard]] ucp_context_h context() const { return context_.get(); }
  [[nodiscard]] ucp_worker_h get() const { return worker_.get(); }
  [[nodiscard]] ucp_ep_h endpoint(int rank) const { return endpoints_[rank]; }
  [[nodiscard]] int event_descriptor() const { return event_descriptor_; }

  /// `handler` runs inside `progress`, with `owner` as its first argument.
  void listen(channel kind, ucp_am_recv_callback_t handler, void* owner);
  /// `header` and `payload` are free once the request is done. `flags` are UCP_AM_SEND_FLAG_*.
  request send(int rank, channel kind, std::span<const std::byte> header, std::span<const std::byte> payload,
               std::uint32_t flags);

  bool progress() {
    const bool happened = ucp_worker_progress(get()) != 0;
    check(connection_status_, "UCX lost its connection to another rank");
    return happened;
  }
  bool arm();

 private:
  void create(int rank_count);
  [[nodiscard]] bytes address() const;
  void connect(const bytes& address);
  void greet(const communicator& ranks);

  ucs_status_t connection_status_ = UCS_OK;
  int greetings_ = 0;
  int event_descriptor_ = -1;
  owned<ucp_context_h, ucp_cleanup> context_;
  owned<ucp_worker_h, ucp_worker_destroy> worker_;
  std::vector<ucp_ep_h> endpoints_;
};

}  // namespace tern::rma::ucx
