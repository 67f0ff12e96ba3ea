#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace tern {

/// Specialise to true for a class that Tern takes to hold a pointer, but that holds only a private union.
template <class T>
inline constexpr bool holds_no_pointer = false;

namespace detail {

/// A copy of its bytes is a copy of the object. Unlike "trivially copyable", this admits pairs and tuples.
template <class T>
concept bitwise = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

enum class pointers { none, unknown, some };

template <class T>
constexpr pointers pointers_in();

/// The standard types whose contents are their template arguments.
template <class T>
struct parts_of {};
template <class T, std::size_t N>
struct parts_of<std::array<T, N>> : std::type_identity<std::tuple<T>> {};
template <class T>
struct parts_of<std::optional<T>> : std::type_identity<std::tuple<T>> {};
template <class A, class B>
struct parts_of<std::pair<A, B>> : std::type_identity<std::tuple<A, B>> {};
template <class... T>
struct parts_of<std::tuple<T...>> : std::type_identity<std::tuple<T...>> {};
template <class... T>
struct parts_of<std::variant<T...>> : std::type_identity<std::tuple<T...>> {};

/// Initialises any member of an aggregate that is no worse than `Worst`.
template <pointers Worst, std::size_t Index>
struct member_probe {
  template <class U>
  requires(pointers_in<U>() <= Worst) operator U() const;
  template <class U>
  requires(pointers_in<U>() > Worst) operator U() const = delete;
};

template <class T, pointers Worst, std::size_t... I>
constexpr bool accepts_probes(std::index_sequence<I...> /*members*/) {
  return requires { T{member_probe<Worst, I>{}...}; };
}

/// Looks at an aggregate's members one by one, array elements too.
template <class T, std::size_t Count = 0>
constexpr pointers pointers_in_members() {
  constexpr std::size_t most_members = 48;
  constexpr std::make_index_sequence<Count> members;
  constexpr bool fits = accepts_probes<T, pointers::some>(members);
  if constexpr (Count < most_members &&
                (!fits || accepts_probes<T, pointers::some>(std::make_index_sequence<Count + 1>{}))) {
    return pointers_in_members<T, Count + 1>();
  } else if constexpr (!accepts_probes<T, pointers::unknown>(members)) {
    return pointers::some;
  } else {
    return Count < most_members && accepts_probes<T, pointers::none>(members) ? pointers::none : pointers::unknown;
  }
}

/// A constant `bit_cast` refuses pointers and unions, though not inside arrays.
template <class T>
concept constant_castable = requires {
  typename std::bool_constant<(static_cast<void>(std::bit_cast<T>(std::array<unsigned char, sizeof(T)>{})), true)>;
};

/// Spares every program the header of `std::complex`.
template <class T>
concept complex_number = std::is_arithmetic_v<decltype(T().imag())> && sizeof(T) == 2 * sizeof(T().real());

template <class T>
constexpr pointers pointers_in() {
  using plain = std::remove_cv_t<std::remove_all_extents_t<T>>;
  constexpr std::size_t largest_cast = 4096;
  if constexpr (std::is_pointer_v<plain> || std::is_reference_v<plain> || std::is_member_function_pointer_v<plain>) {
    return pointers::some;
  } else if constexpr (std::is_scalar_v<plain> || std::is_empty_v<plain> || complex_number<plain> ||
                       holds_no_pointer<plain>) {
    return pointers::none;
  } else if constexpr (requires { typename parts_of<plain>::type; }) {
    return []<class... Part>(std::tuple<Part...>*) {
      return std::max({pointers::none, pointers_in<Part>()...});
    }(static_cast<typename parts_of<plain>::type*>(nullptr));
  } else if constexpr (std::is_aggregate_v<plain>) {
    if constexpr (sizeof(plain) > largest_cast) {
      return std::max(pointers_in_members<plain>(), pointers::unknown);
    } else {
      return std::max(pointers_in_members<plain>(), constant_castable<plain> ? pointers::none : pointers::unknown);
    }
  } else if constexpr (sizeof(plain) <= largest_cast && std::is_trivially_copyable_v<plain> &&
                       __is_literal_type(plain)) {
    return constant_castable<plain> ? pointers::unknown : pointers::some;
  } else {
    return pointers::unknown;
  }
}

/// Called wherever an element type first has to be complete.
template <class T>
constexpr void require_storable() {
  static_assert(bitwise<T>,
                "this type cannot live in the global heap: it owns memory or has its own copy constructor or "
                "destructor, and global elements are copied between ranks as plain bytes");
  static_assert(!bitwise<T> || pointers_in<T>() != pointers::some,
                "this type cannot live in the global heap: it holds a raw pointer, which means nothing on another "
                "rank; use tern::global_ptr");
  static_assert(alignof(T) <= 4096, "this type cannot live in the global heap: it is aligned to more than 4096 bytes");
}

}  // namespace detail

/// A type that can be an element in the global heap.
template <class T>
concept storable = detail::bitwise<T> && detail::pointers_in<T>()
!= detail::pointers::some && alignof(T) <= 4096;

}  // namespace tern
