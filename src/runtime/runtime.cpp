#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <tern/error.hpp>
#include <tern/runtime.hpp>
#include <thread>

#include "src/diagnostics.hpp"
#include "src/runtime/instance.hpp"

namespace tern {
namespace {

/// The running job, from this rank's side.
struct job {
  explicit job(MPI_Comm communicator) : ranks(communicator) {}

  rma::communicator ranks;
  std::optional<instance> layers;
  /// What the last `run` threw on every rank.
  std::exception_ptr shared_exception;
  std::terminate_handler previous_terminate = nullptr;
};

job* current = nullptr;
bool started_mpi = false;

job& running_job() {
  if (current == nullptr) throw std::logic_error("Tern was called without a tern::runtime");
  return *current;
}

settings agreed_settings(const rma::communicator& ranks) {
  settings chosen;
  ranks.all_or_none([&] {
    chosen = settings::parse(environ);
    if (ranks.rank() == 0 && !chosen.profile_folder.empty()) profiler::prepare_folder(chosen.profile_folder);
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (chosen.backend == rma::backend::mpi && level < MPI_THREAD_MULTIPLE && ranks.size() > 1) {
      throw error("TERN_BACKEND is mpi, which needs MPI_THREAD_MULTIPLE. Ask MPI_Init_thread for that, or use ucx.");
    }
  });
  const std::string own = chosen.common_part();
  std::vector<std::string> all;
  for (const rma::bytes& each : ranks.all_gather(std::as_bytes(std::span(own)))) {
    all.emplace_back(reinterpret_cast<const char*>(each.data()), each.size());
    if (all.back() == all.front()) continue;
    throw error(fmt::format("the ranks' settings differ: rank 0 has {}, and rank {} has {}.", all.front(),
                            all.size() - 1, all.back()));
  }
  if (ranks.rank() == 0) std::ranges::for_each(chosen.warnings, warn);
  return chosen;
}

/// An exception from `run` that nobody catches is on every rank. Rank 0 reports it, and its end ends the job.
[[noreturn]] void terminate_once() {
  if (current->ranks.rank() != 0 && current->shared_exception &&
      std::current_exception() == current->shared_exception) {
    std::this_thread::sleep_for(2s);
  }
  current->previous_terminate();
  std::abort();
}

void start(MPI_Comm communicator) {
  if (current != nullptr) throw std::logic_error("a process can have only one tern::runtime at a time");
  auto starting = std::make_unique<job>(communicator);
  settings chosen;
  try {
    chosen = agreed_settings(starting->ranks);
  } catch (const error& everywhere) {
    if (starting->ranks.rank() == 0) warn(everywhere.what());
    starting->ranks.barrier();
    const bool whole_job = started_mpi;
    starting.reset();
    if (whole_job) rma::finalize_mpi();
    std::exit(EXIT_FAILURE);
  }
  try {
    starting->layers.emplace(starting->ranks, std::move(chosen));
  } catch (const error& failure) {
    fatal(fmt::format("rank {} cannot start: {}", starting->ranks.rank(), failure.what()));
  }
  current = starting.release();
  current->previous_terminate = std::set_terminate(terminate_once);
}

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (finalized != 0) {
    throw std::logic_error(
        "MPI has ended, and cannot start again. For several runtimes in turn, call MPI_Init yourself");
  }
  return initialized != 0;
}

void start_on_world(int* argc, char*** argv) {
  if (!mpi_is_running()) {
    int provided = 0;
    rma::check_mpi(MPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, &provided), "cannot start MPI");
    started_mpi = true;
  }
  start(MPI_COMM_WORLD);
}

}  // namespace

runtime::runtime() { start_on_world(nullptr, nullptr); }

runtime::runtime(int& argc, char**& argv) { start_on_world(&argc, &argv); }

void runtime::start_on(const void* communicator, std::size_t size) {
  if (size != sizeof(MPI_Comm))
    throw std::invalid_argument("tern::runtime takes an MPI_Comm of the MPI that Tern was built with");
  if (!mpi_is_running()) throw std::logic_error("tern::runtime was given a communicator before MPI_Init");
  start(*static_cast<const MPI_Comm*>(communicator));
}

runtime::~runtime() {
  if (std::get_terminate() == terminate_once) std::set_terminate(current->previous_terminate);
  current->layers.reset();
  delete std::exchange(current, nullptr);
  if (std::exchange(started_mpi, false)) rma::finalize_mpi();
}

detail::wire runtime::run_root(void (*body)(void*), void* argument) {
  sched::outcome result = with_instance([=](instance& self) {
    self.require_outside_run("runtime::run");
    return self.run(body, argument);
  });
  current->shared_exception = result.exception;
  if (result.exception) std::rethrow_exception(result.exception);
  return std::move(result.bytes);
}

void finalize_mpi() {
  if (current != nullptr) throw std::logic_error("tern::finalize_mpi was called while a tern::runtime is running");
  if (mpi_is_running()) rma::finalize_mpi();
}

int rank() { return running_job().ranks.rank(); }

int rank_count() { return running_job().ranks.size(); }

void barrier() {
  with_instance([](instance& self) {
    self.require_outside_run("tern::barrier");
    self.barrier();
  });
}

statistics stats() {
  return with_instance([](instance& self) { return self.stats_of(std::nullopt); });
}

statistics stats(int rank) {
  return with_instance([rank](instance& self) { return self.stats_of(rank); });
}

}  // namespace tern
