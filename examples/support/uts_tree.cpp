#include "uts_tree.hpp"

#include <endian.h>
#include <openssl/sha.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

namespace uts {
namespace {

enum tree_type { binomial, geometric, hybrid };
enum tree_shape { linear, power, cyclic, fixed };

/// The defaults give T1.
struct parameters {
  int type = geometric;
  int shape = fixed;
  int depth = 10;
  double branching = 4;
  int seed = 19;
  double probability = 0.234375;
  int litter = 4;
};

parameters tree;

constexpr std::array<std::pair<parameters, census>, 4> published{{
    {{.depth = 10, .branching = 4, .seed = 19}, {4'130'071, 3'305'118, 10}},     // T1
    {{.depth = 13, .branching = 4, .seed = 29}, {102'181'082, 81'746'377, 13}},  // T1L
    {{.type = binomial, .branching = 2000, .seed = 42, .probability = 0.124875, .litter = 8},
     {4'112'897, 3'599'034, 1'572}},  // T3
    {{.type = binomial, .branching = 2000, .seed = 7, .probability = 0.200014, .litter = 5},
     {111'345'631, 89'076'904, 17'844}},  // T3L
}};

/// Compares only the parameters that the type of tree uses.
bool same_tree(const parameters& a, const parameters& b) {
  return a.type == b.type && a.branching == b.branching && a.seed == b.seed &&
         (a.type == binomial || (a.shape == b.shape && a.depth == b.depth)) &&
         (a.type == geometric || (a.probability == b.probability && a.litter == b.litter));
}

/// The node whose state is the digest of `prefix` and a big-endian `number`.
template <std::size_t Size>
node derive(const std::array<std::uint8_t, Size>& prefix, int number, int height) {
  const std::uint32_t suffix = htobe32(number);
  std::array<std::uint8_t, Size + sizeof suffix> message;
  std::memcpy(message.data(), prefix.data(), Size);
  std::memcpy(message.data() + Size, &suffix, sizeof suffix);

  node derived{{}, height};
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Update(&context, message.data(), message.size());
  SHA1_Final(derived.state.data(), &context);
  return derived;
}

/// The node's random number, in [0, 1).
double uniform(const node& at) {
  std::uint32_t last = 0;
  std::memcpy(&last, &at.state[at.state.size() - sizeof last], sizeof last);
  return (be32toh(last) & 0x7fff'ffffU) / 0x1p31;
}

double mean_children(int height) {
  const double b = tree.branching, d = tree.depth, h = height;
  if (height == 0) return b;
  switch (tree.shape) {
    case linear:
      return b * (1 - h / d);
    case power:
      return b * std::pow(h, -std::log(b) / std::log(d));
    case cyclic:
      return h > 5 * d ? 0 : std::pow(b, std::sin(2 * std::numbers::pi * h / d));
    default:
      return h < d ? b : 0;
  }
}

int geometric_children(const node& parent) {
  constexpr double most = 100;
  const double mean = mean_children(parent.height);
  if (!(mean > 0)) return 0;
  const double p = 1 / (1 + mean);
  const double count = std::floor(std::log(1 - uniform(parent)) / std::log(1 - p));
  return static_cast<int>(std::fmin(std::fabs(count), most));  // a mean so large that 1 - p is 1 gives -inf
}

int binomial_children(const node& parent) {
  if (parent.height == 0) return static_cast<int>(tree.branching);
  return uniform(parent) < tree.probability ? tree.litter : 0;
}

census count_with_a_work_list() {
  census total;
  for (std::vector<node> waiting{root()}; !waiting.empty();) {
    const node next = waiting.back();
    waiting.pop_back();
    const int children = child_count(next);
    for (int i = 0; i < children; ++i) waiting.push_back(child(next, i));
    ++total.nodes;
    if (children == 0) ++total.leaves;
    total.depth = std::max<std::uint64_t>(total.depth, next.height);
  }
  return total;
}

}  // namespace

void add_options(harness::program& program) {
  constexpr int most = std::numeric_limits<int>::max();
  program.option("-t", tree.type, "Type: 0 binomial, 1 geometric, 2 hybrid", binomial, hybrid);
  program.option("-a", tree.shape, "Geometric shape: 0 linear, 1 power law, 2 cyclic, 3 fixed", linear, fixed);
  program.option("-d", tree.depth, "Geometric depth", 1, most);
  program.option("-b", tree.branching, "Branching factor at the root", 0, most);
  program.option("-r", tree.seed, "Seed of the root", std::numeric_limits<int>::min(), most);
  program.option("-q", tree.probability, "Probability that a binomial node has children", 0, 1);
  program.option("-m", tree.litter, "Number of children that it then has", 0, most);
}

node root() { return derive(std::array<std::uint8_t, 16>{}, tree.seed, 0); }

int child_count(const node& parent) {
  const bool is_geometric = tree.type == geometric || (tree.type == hybrid && parent.height < tree.depth / 2.0);
  return is_geometric ? geometric_children(parent) : binomial_children(parent);
}

node child(const node& parent, int index) { return derive(parent.state, index, parent.height + 1); }

harness::result expected() {
  for (const auto& [known, size] : published) {
    if (same_tree(known, tree)) return size.as_result();
  }
  return count_with_a_work_list().as_result();
}

}  // namespace uts
