#pragma once

#include <concepts>
#include <optional>
#include <tern/detail/fork.hpp>

namespace tern {

/// The rank that runs the calling code now. In a task it can change at any join.
[[nodiscard]] int rank();
[[nodiscard]] int rank_count();

/// Collective, outside `run`. Afterwards every rank sees what any rank wrote to global memory before.
void barrier();

/// For a program that called `MPI_Init` itself, in place of `MPI_Finalize`, after its last runtime has stopped.
/// With or without Tern, MPICH 4.0 over TCP can hang in `MPI_Finalize`; this one returns.
void finalize_mpi();

/// Starts Tern on this rank, and stops it when destroyed; both are collective. A process has one at a time, and only
/// the thread that made it may call Tern. A bad setting ends the job with one message.
class runtime {
 public:
  /// On all ranks of the job. Starts MPI unless it is running, and then ends it too.
  runtime();
  runtime(int& argc, char**& argv);
  /// On the ranks of an `MPI_Comm`, after `MPI_Init`. MPI is left running.
  template <class Communicator>
  requires std::is_scalar_v<Communicator>
  explicit runtime(Communicator communicator) { start_on(&communicator, sizeof(Communicator)); }

  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;
  ~runtime();

  /// Collective. Runs `root` once, on rank 0, while the other ranks steal. Its value or exception reaches every rank.
  template <std::invocable F>
  auto run(F&& root) {
    using result = detail::result_of<F>;
    static_assert(detail::may_return<result>(),
                  "the value of the root task must reach every rank: it cannot hold a pointer or own global memory, "
                  "and cereal must be able to serialize what is not plain bytes");
    std::optional<result> value;
    auto body = [&] {
      value.emplace(detail::call(root));
      detail::wire packed;
      if (rank_count() > 1) detail::pack_result(packed, *value);
      detail::set_task_output(std::move(packed));
    };
    detail::wire packed = run_root([](void* erased) { (*static_cast<decltype(body)*>(erased))(); }, &body);
    if constexpr (!std::is_void_v<std::invoke_result_t<F&>>) {
      return value ? std::move(*value) : detail::unpack<result>(packed);
    }
  }

 private:
  static void start_on(const void* communicator, std::size_t size);
  static detail::wire run_root(void (*body)(void*), void* argument);
};

}  // namespace tern
