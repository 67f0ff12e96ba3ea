#include "support.hpp"

int main(int argc, char** argv) {
  tern::runtime runtime(argc, argv);
  const test::job job(runtime);
  return test::run_cases(argc, argv);
}
