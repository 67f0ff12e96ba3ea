#pragma once

#include <deque>
#include <optional>
#include <span>

#include "rma/extent.hpp"
#include "rma/mpi_support.hpp"
#include "rma/ucx/worker.hpp"

namespace tern::rma::ucx {

/// Local memory that UCX has registered.
class mapped_memory final : public registration {
 public:
  enum class use { local, exposed };

  mapped_memory(const worker& owner, std::span<std::byte> memory, use purpose);
  mapped_memory(const mapped_memory&) = delete;
  mapped_memory& operator=(const mapped_memory&) = delete;
  ~mapped_memory() override;

  /// An extent and, unless that is empty, the packed rkey.
  [[nodiscard]] bytes key() const override;

 private:
  ucp_context_h context_;
  extent memory_;
  use purpose_;
  ucp_mem_h handle_ = nullptr;
};

class keyed_segment final : public addressed_segment {
 public:
  keyed_segment(const worker& owner, int rank, std::span<const std::byte> key);

  [[nodiscard]] ucp_ep_h endpoint() const { return endpoint_; }
  [[nodiscard]] ucp_rkey_h rkey() const { return rkey_.get(); }

 private:
  ucp_ep_h endpoint_;
  owned<ucp_rkey_h, ucp_rkey_destroy> rkey_;
};

/// Exposed memory whose keys all ranks have exchanged. It calls `serve` while it waits for them.
class keyed_window final : public window {
 public:
  keyed_window(const worker& owner, const communicator& ranks, std::span<std::byte> memory, idle_work serve);
  keyed_window(const keyed_window&) = delete;
  keyed_window& operator=(const keyed_window&) = delete;
  ~keyed_window() override;

  const segment& at(int rank) override { return segments_[rank]; }

 private:
  const communicator& ranks_;
  idle_work serve_;
  std::optional<mapped_memory> mine_;
  std::deque<keyed_segment> segments_;
};

}  // namespace tern::rma::ucx
