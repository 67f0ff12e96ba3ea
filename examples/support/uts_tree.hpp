#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "harness.hpp"

/// The trees of Unbalanced Tree Search (Olivier et al., LCPC 2006). A node's state is a SHA-1 digest, which decides how
/// many children it has and what their states are, so any part of a tree can be grown anywhere.
namespace uts {

struct node {
  std::array<std::uint8_t, 20> state;
  int height;
};

/// Adds the flags that choose the tree. The functions below follow them, on every rank.
void add_options(harness::program& program);

node root();
int child_count(const node& parent);
node child(const node& parent, int index);

/// The size of a subtree.
struct census {
  std::uint64_t nodes = 0;
  std::uint64_t leaves = 0;
  /// The height of the deepest node, counted from the root of the whole tree.
  std::uint64_t depth = 0;

  static census of_node(std::uint64_t height, bool leaf) { return {1, leaf ? 1U : 0U, height}; }

  census operator+(const census& other) const {
    return {nodes + other.nodes, leaves + other.leaves, std::max(depth, other.depth)};
  }

  [[nodiscard]] harness::result as_result() const { return {{"nodes", nodes}, {"depth", depth}, {"leaves", leaves}}; }
};

/// The published size of the chosen tree, or else the count of a search that uses neither recursion nor Tern.
harness::result expected();

}  // namespace uts
