#pragma once

#include <cstdint>
#include <memory>
#include <tern/detail/travel.hpp>
#include <utility>

namespace tern {
namespace detail {

using replica = std::shared_ptr<const void>;

std::uint64_t publish_replica(wire packed, replica original);
/// Fetches this rank's copy at its first use.
const void* find_replica(std::uint64_t id, replica (*rebuild)(wire&));
void drop_replica(std::uint64_t id);

}  // namespace detail

/// Reaches the calling rank's copy of a `replicated<T>`. Capture it by value.
template <class T>
class replicated_ref {
 public:
  replicated_ref() = default;

  /// While a thread holds this reference, it stays on its rank.
  [[nodiscard]] const T& get() const {
    return *static_cast<const T*>(detail::find_replica(
        id_, [](detail::wire& in) -> detail::replica { return std::make_shared<T>(detail::unpack<T>(in)); }));
  }
  const T& operator*() const { return get(); }
  const T* operator->() const { return &get(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(id_);
  }

 protected:
  std::uint64_t id_ = 0;
};

/// Owns a read-only value of which every rank that uses it gets a copy, once. Tasks capture its `ref()`.
/// Any task or rank may make one, alone.
template <class T>
class replicated : private replicated_ref<T> {
  static_assert(detail::may_return<T>(),
                "a replicated value must reach every rank: it cannot hold a pointer, and cereal must be able to "
                "serialize what is not plain bytes");

 public:
  explicit replicated(T value) {
    detail::wire packed;
    detail::pack_result(packed, value);
    this->id_ = detail::publish_replica(std::move(packed), std::make_shared<T>(std::move(value)));
  }
  replicated(replicated&& other) noexcept { std::swap(this->id_, other.id_); }
  replicated& operator=(replicated other) noexcept {
    std::swap(this->id_, other.id_);
    return *this;
  }
  ~replicated() {
    if (this->id_ != 0) detail::drop_replica(this->id_);
  }

  [[nodiscard]] replicated_ref<T> ref() const { return *this; }
  using replicated_ref<T>::get;
  using replicated_ref<T>::operator*;
  using replicated_ref<T>::operator->;
};

}  // namespace tern
