// Builds and walks a complete binary tree with a fork at each node: the price of small global objects.

#include <cstdint>
#include <tern/tern.hpp>

#include "harness.hpp"

namespace {

struct node {
  std::uint64_t value;
  tern::global_ptr<node> left;
  tern::global_ptr<node> right;
};

tern::global_ptr<node> build(int levels) {
  if (levels == 0) return nullptr;
  auto [left, right] = tern::parallel_invoke([=] { return build(levels - 1); }, [=] { return build(levels - 1); });
  const tern::global_ptr<node> made = tern::allocate<node>();
  made.put({1, left, right});
  return made;
}

std::uint64_t walk(tern::global_ptr<node> at) {
  if (!at) return 0;
  const node here = at.get();
  auto [left, right] =
      tern::parallel_invoke([next = here.left] { return walk(next); }, [next = here.right] { return walk(next); });
  return here.value + left + right;
}

void destroy(tern::global_ptr<node> at) {
  if (!at) return;
  const node here = at.get();
  tern::parallel_invoke([=] { destroy(here.left); }, [=] { destroy(here.right); });
  tern::deallocate(at);
}

struct plain_node {
  std::uint64_t value;
  plain_node* left;
  plain_node* right;
};

plain_node* build_plain(int levels) {
  if (levels == 0) return nullptr;
  plain_node* left = build_plain(levels - 1);
  plain_node* right = build_plain(levels - 1);
  return new plain_node{1, left, right};
}

std::uint64_t walk(const plain_node* at) { return at == nullptr ? 0 : at->value + walk(at->left) + walk(at->right); }

void destroy(const plain_node* at) {
  if (at == nullptr) return;
  destroy(at->left);
  destroy(at->right);
  delete at;
}

harness::result answer(std::uint64_t nodes) { return {{"nodes", nodes}}; }

template <class Pointer>
harness::result build_and_walk(harness::stopwatch& watch, Pointer (*make)(int), int levels) {
  const Pointer root = watch.time([&] { return make(levels); });
  const std::uint64_t nodes = watch.time([&] { return walk(root); });
  destroy(root);
  return answer(nodes);
}

}  // namespace

int main(int argc, char** argv) {
  int levels = 22;
  harness::program program("Builds and walks a complete binary tree of global nodes.");
  program.option("--levels", levels, "Height of the tree", 0, 40);
  return program.main(argc, argv,
                      {.parallel = [&](auto& watch) { return build_and_walk(watch, build, levels); },
                       .serial = [&](auto& watch) { return build_and_walk(watch, build_plain, levels); },
                       .expected = [&] { return answer((std::uint64_t{1} << levels) - 1); }});
}
