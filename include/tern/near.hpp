#pragma once

#include <tern/detail/fork.hpp>
#include <tern/global_span.hpp>
#include <tern/runtime.hpp>

namespace tern {
namespace detail {

/// Whether a fork that would rather run on `rank` should be sent there: not if that is this rank, and not if the
/// running thread was stolen from there, for then that rank has work enough.
bool is_worth_pushing(int rank);

/// A fork that is sent to `target` at once. Once there it is an ordinary task, which an idle rank may still take.
template <class F>
struct pushed {
  using label = typename label_of<F>::type;
  static constexpr bool can_travel = may_travel<F>();

  decltype(auto) operator()() { return closure(); }
  [[nodiscard]] destination goes_to() const { return to; }

  bool pack(wire& out) const { return detail::pack(out, closure); }
  static auto unpack(wire& in) { return detail::unpack<F>(in); }

  destination to;
  F closure;
};

/// What `near` returns. As a second closure it is pushed by its fork; called, it makes that fork itself.
template <class F>
struct hinted : pushed<F> {
  auto operator()() -> std::remove_cvref_t<std::invoke_result_t<F&>> {
    if (!is_worth_pushing(this->to.rank)) return this->closure();
    [[maybe_unused]] auto result =
        fork_join([] {}, std::move(*this).as_fork(),
                  [](std::monostate /*nothing*/, result_of<F>&& made) { return std::move(made); });
    if constexpr (!std::is_void_v<std::invoke_result_t<F&>>) return result;
  }
  pushed<F> as_fork() && { return std::move(*this); }
};

template <class F>
hinted<F> near_rank(int rank, F closure) {
  return {{{rank, false}, std::move(closure)}};
}

}  // namespace detail

/// A closure for `parallel_invoke` that starts on the rank that owns `*pointer`, if it can travel. It is a hint: a busy
/// owner may lose the task to an idle rank. Sending it costs as much as a steal.
template <class T, std::invocable F>
[[nodiscard]] auto near(global_ptr<T> pointer, F closure) {
  return detail::near_rank(pointer ? pointer.owner() : rank(), std::move(closure));
}

}  // namespace tern
