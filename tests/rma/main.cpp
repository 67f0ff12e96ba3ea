#include <iostream>
#include <sstream>
#include <string_view>

#include "job.hpp"
#include "tests/support/catch_runner.hpp"

namespace {

/// Shows Catch2's report only if a case failed, so that any output of a passing run is a stray warning.
int run_catch_quietly(int argc, char** argv) {
  std::stringbuf report;
  std::streambuf* terminal = std::cout.rdbuf(&report);
  const int status = run_catch(argc, argv);
  std::cout.rdbuf(terminal);
  if (status != 0) std::cout << report.str() << std::flush;
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace tern::rma;
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name != "mpi" && name != "ucx") {
    std::cerr << "usage: " << argv[0] << " mpi|ucx [Catch2 arguments]\n";
    return 2;
  }
  test::job::kind = name == "mpi" ? backend::mpi : backend::ucx;

  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided), "MPI_Init_thread");
  int status = 0;
  {
    test::job shared;
    test::job::current = &shared;
    status = run_catch_quietly(argc - 1, argv + 1);
    test::job::current = nullptr;
  }
  finalize_mpi();
  return status;
}
