#pragma once

#include <functional>
#include <tern/detail/fork.hpp>
#include <tuple>

namespace tern {
namespace detail {

template <class Fn, class... Args>
struct bound_task {
  using label = Fn(Args...);
  static constexpr bool can_travel = may_travel<Fn>() && (may_travel<Args>() && ...);

  decltype(auto) operator()() { return std::apply(fn, std::move(args)); }

  bool pack(wire& out) const {
    return detail::pack(out, fn) &&
           std::apply([&out](const Args&... each) { return (detail::pack(out, each) && ...); }, args);
  }
  static bound_task unpack(wire& in) {
    return {detail::unpack<Fn>(in), std::tuple<Args...>{detail::unpack<Args>(in)...}};
  }

  Fn fn;
  std::tuple<Args...> args;
};

/// Runs closures 0 to `Last`. The last is forked first, so that thieves take them from the right.
template <std::size_t Last, class Closures>
auto invoke_up_to(Closures& closures) {
  if constexpr (Last == 0) {
    return std::tuple<result_of<std::tuple_element_t<0, Closures>>>(call(std::get<0>(closures)));
  } else {
    return fork_join([&closures] { return invoke_up_to<Last - 1>(closures); }, std::move(std::get<Last>(closures)),
                     []<class Left, class Right>(Left&& left, Right&& right) {
                       return std::tuple_cat(std::forward<Left>(left), std::tuple<Right>(std::forward<Right>(right)));
                     });
  }
}

}  // namespace detail

/// Runs the closures, perhaps on several ranks, and returns a tuple of their results, with `std::monostate` for void.
/// The first runs on the calling thread, which may return on another rank.
template <std::invocable F, std::invocable G>
[[gnu::always_inline]] inline auto parallel_invoke(F first, G second) {
  using results = std::tuple<detail::result_of<F>, detail::result_of<G>>;
  return detail::fork_join(first, std::move(second), [](detail::result_of<F>&& left, detail::result_of<G>&& right) {
    return results(std::move(left), std::move(right));
  });
}

template <std::invocable... F>
requires(sizeof...(F) == 1 || sizeof...(F) > 2) auto parallel_invoke(F... closures) {
  std::tuple<F&...> all(closures...);
  return detail::invoke_up_to<sizeof...(F) - 1>(all);
}

/// A closure that calls `fn` once with its own copies of `args`. Unlike a capture, an argument may own memory: it is
/// serialized with cereal, and only if the task is stolen.
template <class Fn, class... Args>
requires std::invocable<Fn&, Args...>
[[nodiscard]] auto task(Fn fn, Args... args) {
  return detail::bound_task<Fn, Args...>{std::move(fn), std::tuple<Args...>(std::move(args)...)};
}

}  // namespace tern
