#pragma once

#include <tern/detail/fold.hpp>
#include <tern/detail/operands.hpp>

/// Every leaf starts from the first element of the span, as a serial loop does. A NaN, which beats nothing and which
/// nothing beats, thus wins if it is that element and is passed over anywhere else, however the span is cut.
namespace tern {
namespace detail {

enum class extreme { first_least, first_greatest, last_greatest };

template <class T>
struct candidate {
  T value;
  std::size_t index;
};

/// Looks for some extremes of `T`s at once.
template <class T, class Compare, class Projection, extreme... Wanted>
class contest {
 public:
  using leaders = std::array<candidate<T>, sizeof...(Wanted)>;
  static constexpr bool is_plain = is_plain_comparison<Compare, T> && std::is_same_v<Projection, std::identity>;

  contest(Compare compare, Projection projection) : compare_(std::move(compare)), projection_(std::move(projection)) {}

  /// Enters `count` elements, the first of which has the index `first`.
  TERN_VECTORISED leaders enter(leaders ahead, const T* elements, std::size_t first, std::size_t count) const {
    constexpr std::size_t block = 64;
    for (std::size_t next = 0; next < count; next += block) {
      prefetch_ahead<block>(elements + next);
      if (is_plain && tests_in_blocks<T> && next + block <= count && !any_leads<block>(ahead, elements + next))
        continue;
      const std::size_t end = std::min(next + block, count);
      for (std::size_t i = next; i < end; ++i) {
        for_each_wanted([&](auto which, std::size_t k) {
          if (beats(which, elements[i], ahead[k].value)) [[unlikely]] {
            asm volatile("");  // keeps the branch: a conditional move would make each element wait for the last
            ahead[k] = {elements[i], first + i};
          }
        });
      }
    }
    return ahead;
  }

  /// A side that found nothing still holds the first element, with the index 0.
  leaders operator()(leaders left, const leaders& right) const {
    for_each_wanted([&](auto which, std::size_t k) {
      if (right[k].index != 0 && beats(which, right[k].value, left[k].value)) left[k] = right[k];
    });
    return left;
  }

 private:
  template <class Action>
  [[gnu::always_inline]] static void for_each_wanted(Action action) {
    std::size_t k = 0;
    (action(std::integral_constant<extreme, Wanted>(), k++), ...);
  }

  /// Most blocks change nothing, and finding that out vectorises.
  template <std::size_t Count>
  [[gnu::always_inline]] bool any_leads(const leaders& ahead, const T* elements) const {
    unsigned any = 0;
    for (std::size_t i = 0; i < Count; ++i) {
      for_each_wanted([&](auto which, std::size_t k) { any |= beats(which, elements[i], ahead[k].value) ? ~0U : 0U; });
    }
    return any != 0;
  }

  [[nodiscard]] bool beats(extreme which, const T& later, const T& leader) const {
    const auto& challenger = std::invoke(projection_, later);
    const auto& holder = std::invoke(projection_, leader);
    if (which == extreme::first_least) return std::invoke(compare_, challenger, holder);
    if (which == extreme::first_greatest) return std::invoke(compare_, holder, challenger);
    if constexpr (is_plain) {
      return compare_(T{0}, T{1}) ? holder <= challenger : holder >= challenger;
    } else if constexpr (std::is_floating_point_v<std::remove_cvref_t<decltype(holder)>>) {
      if (__builtin_isunordered(challenger, holder)) return false;
    }
    return !std::invoke(compare_, challenger, holder);
  }

  Compare compare_;
  Projection projection_;
};

/// `range` is not empty.
template <extreme... Wanted, class T, class Compare, class Projection>
auto find_extremes(global_span<T> range, Compare compare, Projection projection, call_site site) {
  using element = std::remove_const_t<T>;
  using rules_type = contest<element, Compare, Projection, Wanted...>;
  const rules_type rules(std::move(compare), std::move(projection));
  const auto leaf = [range, rules, opener = range.data().get(site)](std::size_t first, std::size_t last,
                                                                    call_site caller) {
    const auto kernel = [&](const element* elements) {
      return rules.enter({(static_cast<void>(Wanted), candidate<element>{opener, 0})...}, elements, first,
                         last - first);
    };
    return with_elements(last - first, caller, kernel, input(range).from(first));
  };
  const pace cut = rules_type::is_plain ? pace::light(sizeof(T)) : pace::unknown_fold(sizeof(T), range.size());
  return fold_leaves<Compare>(range, cut, site, leaf, rules);
}

}  // namespace detail

/// The first of the least elements, or the end of an empty span.
template <class T, class Compare = std::ranges::less, class Projection = std::identity>
[[nodiscard]] global_ptr<T> min_element(global_span<T> range, Compare compare = {}, Projection projection = {},
                                        call_site site = call_site()) {
  if (range.empty()) return range.end();
  return range.begin() + detail::find_extremes<detail::extreme::first_least>(range, compare, projection, site)[0].index;
}

/// The first of the greatest elements, or the end of an empty span.
template <class T, class Compare = std::ranges::less, class Projection = std::identity>
[[nodiscard]] global_ptr<T> max_element(global_span<T> range, Compare compare = {}, Projection projection = {},
                                        call_site site = call_site()) {
  if (range.empty()) return range.end();
  return range.begin() +
         detail::find_extremes<detail::extreme::first_greatest>(range, compare, projection, site)[0].index;
}

/// The first of the least elements and the last of the greatest; for an empty span, its end twice.
template <class T, class Compare = std::ranges::less, class Projection = std::identity>
[[nodiscard]] std::ranges::min_max_result<global_ptr<T>> minmax_element(global_span<T> range, Compare compare = {},
                                                                        Projection projection = {},
                                                                        call_site site = call_site()) {
  using detail::extreme;
  if (range.empty()) return {range.end(), range.end()};
  const auto found =
      detail::find_extremes<extreme::first_least, extreme::last_greatest>(range, compare, projection, site);
  return {range.begin() + found[0].index, range.begin() + found[1].index};
}

/// The values at `minmax_element`. Throws `std::invalid_argument` for an empty span.
template <class T, class Compare = std::ranges::less, class Projection = std::identity>
[[nodiscard]] std::ranges::min_max_result<std::remove_const_t<T>> minmax(global_span<T> range, Compare compare = {},
                                                                         Projection projection = {},
                                                                         call_site site = call_site()) {
  if (range.empty()) detail::throw_too_short("minmax", 0, 1);
  const auto found = tern::minmax_element(range, std::move(compare), std::move(projection), site);
  return {found.min.get(site), found.max.get(site)};
}

}  // namespace tern
