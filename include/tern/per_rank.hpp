#pragma once

#include <tern/every_rank.hpp>
#include <tern/replicated.hpp>

namespace tern {

/// Reaches the calling rank's value of a `per_rank<T>`. Capture it by value.
template <class T>
class per_rank_ref {
 public:
  per_rank_ref() = default;
  explicit per_rank_ref(replicated_ref<T> copies) : copies_(copies) {}

  /// A rank runs one task at a time, so this needs no lock. Other tasks may use the value during a fork.
  [[nodiscard]] T& local() const { return const_cast<T&>(copies_.get()); }

  /// From a task, once the tasks that change the values are joined: `op` over all ranks' values, in rank order.
  template <std::invocable<T, T> Op>
  [[nodiscard]] T combine(Op op) const {
    auto values = on_every_rank([copies = copies_] { return copies.get(); });
    T total = std::move(values.front());
    for (std::size_t rank = 1; rank < values.size(); ++rank) total = op(std::move(total), std::move(values[rank]));
    return total;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(copies_);
  }

 private:
  replicated_ref<T> copies_;
};

/// Owns a value for each rank, which starts as a copy of `initial`. Tasks capture its `ref()`. Which rank's value a
/// task changes depends on the schedule, so `initial` should be the identity of the `op` that combines them.
template <class T>
class per_rank {
 public:
  explicit per_rank(T initial = T()) : copies_(std::move(initial)) {}

  [[nodiscard]] per_rank_ref<T> ref() const { return per_rank_ref<T>(copies_.ref()); }
  [[nodiscard]] T& local() const { return ref().local(); }
  template <std::invocable<T, T> Op>
  [[nodiscard]] T combine(Op op) const {
    return ref().combine(std::move(op));
  }

 private:
  replicated<T> copies_;
};

}  // namespace tern
