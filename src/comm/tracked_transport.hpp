#pragma once

#include <memory>
#include <utility>

#include "rma/bit_runs.hpp"
#include "rma/transport.hpp"

namespace tern::comm {

/// A transport that counts its bytes, and remembers whether it was used, and so disarmed.
class tracked_transport final : public rma::transport {
 public:
  explicit tracked_transport(std::shared_ptr<rma::transport> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] bool used() const { return used_; }
  void forget_use() { used_ = false; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  [[nodiscard]] std::uint64_t bytes_written() const { return bytes_written_; }
  [[nodiscard]] int last_target() const { return last_target_; }
  /// For what reaches the back end by another way, as the destructor of a window does.
  rma::transport& use() {
    used_ = true;
    return *inner_;
  }

  [[nodiscard]] std::string_view name() const override { return inner_->name(); }
  [[nodiscard]] int rank() const override { return inner_->rank(); }
  [[nodiscard]] int rank_count() const override { return inner_->rank_count(); }
  [[nodiscard]] bool pins_memory() const override { return inner_->pins_memory(); }

  std::unique_ptr<rma::window> create_window(std::span<std::byte> memory) override {
    return use().create_window(memory);
  }
  std::unique_ptr<rma::registration> expose(std::span<std::byte> memory) override { return use().expose(memory); }
  std::unique_ptr<rma::segment> attach(int rank, std::span<const std::byte> key) override {
    return use().attach(rank, key);
  }
  std::unique_ptr<rma::registration> register_buffer(std::span<std::byte> memory) override {
    return use().register_buffer(memory);
  }

  rma::ticket get_nb(const rma::segment& from, std::size_t offset, std::span<std::byte> to) override {
    bytes_read_ += to.size();
    return use_for(from).get_nb(from, offset, to);
  }
  void put_nb(std::span<const std::byte> from, const rma::segment& to, std::size_t offset) override {
    bytes_written_ += from.size();
    use_for(to).put_nb(from, to, offset);
  }
  void put_masked_nb(std::span<const std::byte> from, std::span<const std::uint64_t> mask, const rma::segment& to,
                     std::size_t offset) override {
    rma::for_each_run(mask, from.size(), [this](std::size_t /*first*/, std::size_t count) { bytes_written_ += count; });
    use_for(to).put_masked_nb(from, mask, to, offset);
  }
  std::uint64_t atomic(atomic_op op, const rma::segment& at, std::size_t offset, std::size_t width,
                       std::uint64_t operand, std::uint64_t expected) override {
    return use_for(at).atomic(op, at, offset, width, operand, expected);
  }

  void wait(rma::ticket get) override { use().wait(get); }
  void flush(int rank) override { use().flush(rank); }
  void flush_all() override { use().flush_all(); }

  void send(int rank, rma::bytes payload) override { use().send(rank, std::move(payload)); }
  std::optional<rma::message> receive() override { return inner_->receive(); }
  bool progress() override { return use().progress(); }

  [[nodiscard]] int event_descriptor() const override { return inner_->event_descriptor(); }
  bool arm() override { return inner_->arm(); }

 private:
  rma::transport& use_for(const rma::segment& target) {
    last_target_ = target.rank();
    return use();
  }

  std::shared_ptr<rma::transport> inner_;
  bool used_ = true;
  int last_target_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_written_ = 0;
};

}  // namespace tern::comm
