#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "rma/mpi_support.hpp"
#include "rma/open.hpp"
#include "rma/os.hpp"

/// Every case runs on all ranks at once. They use CHECK, since a rank that left a case early would hang the others.
namespace tern::rma::test {

/// A transport on the back end under test. Its waits sleep at the first chance and, given a descriptor, without a time
/// limit, so a lost wake-up hangs the test.
class job final : private waiter {
 public:
  static inline backend kind = backend::ucx;
  /// The one that most cases share.
  static inline job* current = nullptr;

  explicit job(MPI_Comm comm = MPI_COMM_WORLD);

  /// Serves other ranks while it waits.
  void barrier();
  std::vector<bytes> all_gather(std::span<const std::byte> mine);
  /// Sleeps and serves until a message comes.
  message next_message();

  const communicator ranks;
  const int rank = ranks.rank();
  const int size = ranks.size();
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  const std::unique_ptr<transport> net;

 private:
  void pause(unsigned polls) override;
};

/// `size` bytes that depend on `seed` and on their position.
bytes noise(std::uint64_t seed, std::size_t size);

bool same(std::span<const std::byte> a, std::span<const std::byte> b);

/// The two ways to make memory reachable.
enum class reach { window, exposure };

/// Memory on every rank, filled with `noise(rank, size)` and reachable by all. Collective.
class arena {
 public:
  arena(job& owner, reach how, std::size_t size);
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;
  ~arena() { owner_.barrier(); }

  [[nodiscard]] std::span<std::byte> local() const { return memory_.bytes(); }
  [[nodiscard]] const segment& at(int rank) const { return window_ ? window_->at(rank) : *attached_[rank]; }
  /// A get and its flush.
  [[nodiscard]] bytes read(int rank, std::size_t offset, std::size_t size) const;

 private:
  job& owner_;
  os::mapping memory_;
  std::unique_ptr<window> window_;
  std::unique_ptr<registration> exposed_;
  std::vector<std::unique_ptr<segment>> attached_;
};

}  // namespace tern::rma::test
