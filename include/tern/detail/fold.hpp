#pragma once

#include <map>
#include <tern/detail/owners.hpp>

/// Ordered reductions. The indices are cut into leaves of a fixed length, and the tree halves the leaves, so its shape
/// depends on no rank count or distribution. A leaf belongs to the owner of its first element. Each owner folds the
/// largest subtrees that are wholly its own, about 2 log n of them, and the caller finishes the tree.
namespace tern::detail {

/// Folded subtrees on their way to the caller: for each its leaves, then its packed value as a block.
using subtrees = std::vector<std::byte>;

struct concatenate {
  subtrees operator()(subtrees left, const subtrees& right) const {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }
};

/// Finds the packed values by their leaves.
class subtree_index {
 public:
  [[gnu::noinline]] explicit subtree_index(subtrees all) {
    for (wire in(std::move(all)); !in.unread().empty();) {
      const auto leaves = in.get<index_run>();
      const auto value = in.get_block();
      values_[{leaves.first, leaves.last}].append(value.data(), value.size());
    }
  }
  [[nodiscard, gnu::noinline]] wire* find(std::size_t first, std::size_t last) {
    const auto found = values_.find({first, last});
    return found == values_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::pair<std::size_t, std::size_t>, wire> values_;
};

/// Its steps are leaves. Every leaf runs one copy of the machine code and every combination another, since inlining
/// changes how multiply-adds fuse.
template <class Label, class Leaf, class Combine>
class fold_tree {
 public:
  using label = Label;
  using result = std::invoke_result_t<const Leaf&, std::size_t, std::size_t, call_site>;

  fold_tree(std::size_t size, pace cut, Leaf leaf, Combine combine)
      : size_(size), cut_(cut), leaf_(std::move(leaf)), combine_(std::move(combine)) {}

  [[nodiscard]] std::size_t leaves() const { return (size_ - 1) / cut_.finest + 1; }
  [[nodiscard]] std::size_t start_of(std::size_t leaf) const { return leaf * cut_.finest; }
  [[nodiscard]] std::size_t bytes(std::size_t first, std::size_t last) const {
    return start_of(last - first) * cut_.step_bytes;
  }
  static std::size_t middle_of(std::size_t first, std::size_t last) { return first + (last - first) / 2; }

  [[nodiscard]] result run(std::size_t first, std::size_t last, call_site site) const {
    return last - first == 1 ? fold_leaf(first, site) : fold_halves(first, last, site);
  }

  [[nodiscard]] result finish(subtree_index& folded, std::size_t first, std::size_t last) const {
    if (wire* packed = folded.find(first, last)) return unpack<result>(*packed);
    result left = finish(folded, first, middle_of(first, last));
    return combine(std::move(left), finish(folded, middle_of(first, last), last));
  }

 private:
  TERN_ONE_COPY result fold_leaf(std::size_t leaf, call_site site) const {
    return leaf_(start_of(leaf), std::min(start_of(leaf + 1), size_), site);
  }
  TERN_ONE_COPY result combine(result&& left, result&& right) const {
    return combine_(std::move(left), std::move(right));
  }

  [[gnu::noinline]] result fold_halves(std::size_t first, std::size_t last, call_site site) const {
    const std::size_t middle = middle_of(first, last);
    if (start_of(last - first) > cut_.leaf || work_is_wanted()) {
      return fork_at(*this, first, middle, last, site,
                     [this](result&& left, result&& right) { return combine(std::move(left), std::move(right)); });
    }
    result left = run(first, middle, site);
    return combine(std::move(left), run(middle, last, site));
  }

  std::size_t size_;
  pace cut_;
  Leaf leaf_;
  Combine combine_;
};

/// Walks down a tree to the subtrees that belong to one share, and folds them.
template <class Tree>
class share_fold {
 public:
  using label = typename Tree::label;
  using result = subtrees;

  share_fold(share own, Tree tree) : own_(own), tree_(std::move(tree)) {}

  [[nodiscard, gnu::noinline]] subtrees run(std::size_t first, std::size_t last, call_site site) const {
    const index_run starts{tree_.start_of(first), tree_.start_of(last - 1) + 1};
    const std::size_t own = own_.steps_below(starts.last) - own_.steps_below(starts.first);
    if (own == 0) return {};
    if (own != starts.size()) return fork_at(*this, first, Tree::middle_of(first, last), last, site, concatenate{});
    const auto folded = tree_.run(first, last, site);
    wire value;
    pack_result(value, folded);
    return std::move(wire().put(index_run{first, last}).put_block(value.unread())).release();
  }

  [[nodiscard]] std::size_t bytes(std::size_t first, std::size_t last) const { return tree_.bytes(first, last); }

 private:
  share own_;
  Tree tree_;
};

template <class Tree>
[[gnu::noinline]] auto fold_on_owners(const Tree& tree, guide range, call_site site) {
  const auto fold_share = [tree](share own, call_site caller) {
    return share_fold<Tree>(own, tree).run(0, tree.leaves(), caller);
  };
  subtree_index folded(
      on_owners<typename Tree::label>(owners(range, tree.start_of(1)), site, fold_share, concatenate{}));
  return tree.finish(folded, 0, tree.leaves());
}

/// Combines `leaf(first, last, site)` over the guide, which is not empty, in order. Leaf k is the indices from
/// k * `cut.finest`. `combine` need only be associative, and the result has the same bits wherever its parts ran.
template <class Label, class Leaf, class Combine = no_result>
auto fold_leaves(guide range, pace cut, call_site site, Leaf leaf, Combine combine = {}) {
  using tree_type = fold_tree<Label, Leaf, Combine>;
  const tree_type tree(range.size, cut, std::move(leaf), std::move(combine));
  if constexpr (may_travel<tree_type>() && may_return<typename tree_type::result>()) {
    // Subtrees are packed even at home, which would be an error for a result that rightly points at this rank's memory.
    constexpr bool is_plain = pointers_in<typename tree_type::result>() == pointers::none;
    if (!range.is_short_and_near() && rank_count() > 1 && (is_plain || can_leave(tree)))
      return fold_on_owners(tree, range, site);
  }
  return tree.run(0, range.size <= cut.finest ? 1 : tree.leaves(), site);
}

}  // namespace tern::detail
