// Unbalanced Tree Search: counts the nodes of a random tree as it grows. Nothing tells how large a subtree will be, so
// only stealing can balance the load.

#include <functional>
#include <tern/tern.hpp>

#include "harness.hpp"
#include "uts_tree.hpp"

namespace {

uts::census search(const uts::node& parent) {
  const int children = uts::child_count(parent);
  return tern::parallel_reduce(
      0, children, uts::census::of_node(parent.height, children == 0),
      [parent](int i) { return search(uts::child(parent, i)); }, std::plus());
}

uts::census serial_search(const uts::node& parent) {
  const int children = uts::child_count(parent);
  uts::census total = uts::census::of_node(parent.height, children == 0);
  for (int i = 0; i < children; ++i) total = total + serial_search(uts::child(parent, i));
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  harness::program program("Unbalanced Tree Search, with a fork at every node. The default tree is T1.");
  uts::add_options(program);
  return program.main(
      argc, argv,
      {.parallel = [](auto& watch) { return watch.time([] { return search(uts::root()); }).as_result(); },
       .serial = [](auto& watch) { return watch.time([] { return serial_search(uts::root()); }).as_result(); },
       .expected = uts::expected});
}
