#pragma once

#include <tern/detail/parts.hpp>
#include <tern/reduce.hpp>

/// A scan cuts its indices into leaves of a fixed length. The owners fold each leaf to a total, the totals are scanned
/// in the same way, and the owners then scan each leaf from the total before it. So the input is read twice, only
/// totals cross the network, and the bits depend on no rank count or distribution.
namespace tern {
namespace detail {

enum class scan_kind { inclusive, exclusive };

/// An output of this size will not stay in the processor's caches.
inline constexpr std::size_t streaming_bytes = std::size_t{32} << 20;

inline constexpr std::size_t scan_group = 8;

/// Scans whole groups by addition, and returns the new `sum`. A group is added up on its own, so that only one addition
/// in it waits for the group before.
template <scan_kind Kind, bool Streams, class T, class Map, class In>
[[gnu::always_inline]] inline T sum_groups(T sum, const Map& map, std::size_t count, const In* from, T* to) {
  for (std::size_t i = 0; i < count; i += scan_group) {
    prefetch_ahead<scan_group>(from + i);
    if constexpr (!Streams) prefetch_ahead<scan_group>(to + i);
    const T before = sum;
    T within{};
#pragma GCC unroll 8
    for (std::size_t k = 0; k < scan_group; ++k) {
      const auto term = static_cast<T>(std::invoke(map, from[i + k]));
      within = k == 0 ? term : within + term;
      const T value = Kind == scan_kind::inclusive ? before + within : sum;
      sum = before + within;
      if constexpr (Streams) {
        processor::stream(to[i + k], value);
      } else {
        to[i + k] = value;
      }
    }
  }
  if constexpr (Streams) processor::finish_streaming();
  return sum;
}

/// Scans `count` elements on from `sum`. `from` may be `to`. If `streams`, a sum writes past the caches.
template <scan_kind Kind, class T, class Combine, class Map, class In, class Out>
TERN_ONE_COPY void scan_elements(T sum, held<Combine> combine, held<Map> map, std::size_t count, const In* from,
                                 Out* to, [[maybe_unused]] bool streams) {
  std::size_t next = 0;
  if constexpr (is_sum<Combine, T> && std::is_same_v<T, Out> && (sizeof(T) == 4 || sizeof(T) == 8)) {
    next = count / scan_group * scan_group;
    sum =
        streams ? sum_groups<Kind, true>(sum, map, next, from, to) : sum_groups<Kind, false>(sum, map, next, from, to);
  }
#pragma GCC unroll 4
  for (; next < count; ++next) {
    const T before = sum;
    sum = std::invoke(combine, before, static_cast<T>(std::invoke(map, from[next])));
    to[next] = Kind == scan_kind::inclusive ? sum : before;
  }
}

template <scan_kind Kind, class T, class In, class Out, class Combine, class Map>
class scanner {
 public:
  scanner(global_span<const In> from, global_span<Out> to, Combine combine, Map map)
      : from_(from), to_(to), combine_(std::move(combine)), map_(std::move(map)) {}

  /// For an inclusive scan `init` may be null.
  void run(const T* init, call_site site) const {
    if (to_.size() > cut.finest) return run_in_leaves(init, site);
    if (!to_.empty()) scan_leaf({0, to_.size()}, init, site);
  }

 private:
  using label = std::conditional_t<std::is_same_v<Map, std::identity>, Combine, Map>;
  /// Several elements, however large, so that there are fewer totals than elements.
  static constexpr pace cut = pace::light(std::min<std::size_t>(sizeof(In) + sizeof(Out), 4096));

  void scan_leaf(index_run indices, const T* carry, call_site site) const {
    const bool streams = to_.size_bytes() >= streaming_bytes && to_.data().address() != from_.data().address();
    const auto kernel = [&](const In* from, Out* to) {
      constexpr auto scan = scan_elements<Kind, T, Combine, Map, In, Out>;
      if (carry != nullptr) return scan(*carry, combine_, map_, indices.size(), from, to, streams);
      const T first = fold_elements<T>(combine_, map_, 1, from);
      *to = first;
      scan(first, combine_, map_, indices.size() - 1, from + 1, to + 1, streams);
    };
    with_elements(indices.size(), site, kernel, input(from_).from(indices.first), output(to_).from(indices.first));
  }

  /// Carry k ends up as all that comes before leaf k. Without `init` the first is not used.
  [[gnu::noinline]] void run_in_leaves(const T* init, call_site site) const {
    const std::size_t leaves = (to_.size() - 1) / cut.finest + 1;
    const std::size_t first_carry = init == nullptr ? 1 : 0;
    auto storage = scratch_array<T>(leaves, {}, site);
    const global_span<T> carries = storage.span();
    if (init != nullptr) carries.front(site) = *init;

    const auto total_up = [self = *this, carries](std::size_t first, std::size_t last, call_site caller) {
      const T total = fold_run<T>(self.combine_, self.map_, {first, last}, caller, input(self.from_));
      carries[{last / cut.finest, caller}] = total;
      return std::monostate{};
    };
    fold_leaves<label>(from_.first((leaves - 1) * cut.finest), cut, site, total_up);

    const global_span<T> used = carries.subspan(first_carry);
    scanner<scan_kind::inclusive, T, T, T, Combine, std::identity>(used, used, combine_, {}).run(nullptr, site);

    const auto scan = [self = *this, carries, first_carry](std::size_t first, std::size_t last, call_site caller) {
      if (const std::size_t leaf = first / cut.finest; leaf < first_carry) {
        self.scan_leaf({first, last}, nullptr, caller);
      } else {
        const T carry = carries[{leaf, caller}].get();
        self.scan_leaf({first, last}, &carry, caller);
      }
      return std::monostate{};
    };
    fold_leaves<label>(to_, cut, site, scan);
  }

  global_span<const In> from_;
  global_span<Out> to_;
  Combine combine_;
  Map map_;
};

template <scan_kind Kind, class T, class In, class Out, class Combine, class Map>
global_ptr<Out> scan_into(global_span<In> from, global_span<Out> to, const T* init, Combine combine, Map map,
                          call_site site) {
  const char* name = Kind == scan_kind::inclusive ? "inclusive_scan" : "exclusive_scan";
  to = leading(name, to, from.size());
  require_apart(name, from.size(), input(from), output(to));
  scanner<Kind, T, std::remove_const_t<In>, Out, Combine, Map>(from, to, std::move(combine), std::move(map))
      .run(init, site);
  return to.end();
}

}  // namespace detail

/// `to[i]` combines `map(from[0])` to `map(from[i])`, in order; `combine` need only be associative. `to` may be `from`.
/// Returns the end of what was written. `map` may be called twice on an element.
template <class In, class Out, class Combine, std::invocable<const In&> Map>
global_ptr<Out> transform_inclusive_scan(global_span<In> from, global_span<Out> to, Combine combine, Map map,
                                         call_site site = call_site()) {
  using sum = std::remove_cvref_t<std::invoke_result_t<const Map&, const In&>>;
  return detail::scan_into<detail::scan_kind::inclusive, sum>(from, to, nullptr, std::move(combine), std::move(map),
                                                              site);
}

/// The same, starting from `init`.
template <class In, class Out, class Combine, std::invocable<const In&> Map, storable T>
global_ptr<Out> transform_inclusive_scan(global_span<In> from, global_span<Out> to, Combine combine, Map map, T init,
                                         call_site site = call_site()) {
  return detail::scan_into<detail::scan_kind::inclusive, T>(from, to, &init, std::move(combine), std::move(map), site);
}

/// `to[i]` combines `init` and `map(from[0])` to `map(from[i - 1])`.
template <class In, class Out, storable T, class Combine, std::invocable<const In&> Map>
global_ptr<Out> transform_exclusive_scan(global_span<In> from, global_span<Out> to, T init, Combine combine, Map map,
                                         call_site site = call_site()) {
  return detail::scan_into<detail::scan_kind::exclusive, T>(from, to, &init, std::move(combine), std::move(map), site);
}

template <class In, class Out, class Combine = std::plus<>>
global_ptr<Out> inclusive_scan(global_span<In> from, global_span<Out> to, Combine combine = {},
                               call_site site = call_site()) {
  return tern::transform_inclusive_scan(from, to, std::move(combine), std::identity(), site);
}

template <class In, class Out, class Combine, storable T>
global_ptr<Out> inclusive_scan(global_span<In> from, global_span<Out> to, Combine combine, T init,
                               call_site site = call_site()) {
  return tern::transform_inclusive_scan(from, to, std::move(combine), std::identity(), init, site);
}

template <class In, class Out, storable T, class Combine = std::plus<>>
global_ptr<Out> exclusive_scan(global_span<In> from, global_span<Out> to, T init, Combine combine = {},
                               call_site site = call_site()) {
  return tern::transform_exclusive_scan(from, to, init, std::move(combine), std::identity(), site);
}

}  // namespace tern
