// Unbalanced Tree Search in memory: builds the tree in the global heap, walks it, and frees it. Each phase is stolen
// afresh, so ranks read and free nodes that other ranks made.

#include <functional>
#include <tern/tern.hpp>
#include <vector>

#include "harness.hpp"
#include "uts_tree.hpp"

namespace {

struct tree {
  tern::global_span<tree> children;
};

tree build(const uts::node& parent) {
  const std::size_t count = uts::child_count(parent);
  if (count == 0) return {};
  const tern::global_span<tree> children(tern::allocate<tree>(count), count);
  tern::parallel_for(0, count, [=](std::size_t i) { children[i] = build(uts::child(parent, static_cast<int>(i))); });
  return {children};
}

uts::census walk(tree at, int height) {
  return tern::parallel_reduce(
      0, at.children.size(), uts::census::of_node(height, at.children.empty()),
      [=](std::size_t i) { return walk(at.children[i], height + 1); }, std::plus());
}

void destroy(tree at) {
  tern::parallel_for(0, at.children.size(), [=](std::size_t i) { destroy(at.children[i]); });
  tern::deallocate(at.children.data(), at.children.size());
}

uts::census build_walk_destroy() {
  const tree whole = build(uts::root());
  const uts::census size = walk(whole, 0);
  destroy(whole);
  return size;
}

struct serial_tree {
  std::vector<serial_tree> children;
};

serial_tree serial_build(const uts::node& parent) {
  const int count = uts::child_count(parent);
  serial_tree built{std::vector<serial_tree>(count)};
  for (int i = 0; i < count; ++i) built.children[i] = serial_build(uts::child(parent, i));
  return built;
}

uts::census serial_walk(const serial_tree& at, int height) {
  uts::census total = uts::census::of_node(height, at.children.empty());
  for (const serial_tree& child : at.children) total = total + serial_walk(child, height + 1);
  return total;
}

uts::census serial_build_walk_destroy() { return serial_walk(serial_build(uts::root()), 0); }

}  // namespace

int main(int argc, char** argv) {
  harness::program program("Builds, walks and frees a UTS tree in the global heap. The default tree is T1.");
  uts::add_options(program);
  return program.main(argc, argv,
                      {.parallel = [](auto& watch) { return watch.time(&build_walk_destroy).as_result(); },
                       .serial = [](auto& watch) { return watch.time(&serial_build_walk_destroy).as_result(); },
                       .expected = uts::expected});
}
