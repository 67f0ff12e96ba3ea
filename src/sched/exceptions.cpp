#include "src/sched/exceptions.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <any>
#include <boost/core/demangle.hpp>
#include <filesystem>
#include <functional>
#include <future>
#include <ios>
#include <optional>
#include <regex>
#include <tern/detail/travel.hpp>
#include <tern/error.hpp>
#include <variant>

namespace tern::sched {
namespace {

struct description {
  std::uint8_t kind = 0;
  std::string text;
  int code = 0;
  bool system_category = false;

  [[nodiscard]] std::error_code error_code() const {
    return {code, system_category ? std::system_category() : std::generic_category()};
  }
  /// The text without the description of the code, which a `system_error` appends.
  [[nodiscard]] std::string own_words(std::error_code appended) const {
    return text.substr(0, text.rfind(": " + appended.message()));
  }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(kind, text, code, system_category);
  }
};

/// For the types that choose their own message.
template <class E>
class reworded final : public E {
 public:
  reworded(const E& base, const std::string& text) : E(base), text_(text) {}
  [[nodiscard]] const char* what() const noexcept override { return text_.what(); }

 private:
  std::runtime_error text_;
};

template <class E>
E make(const description& thrown) {
  if constexpr (std::is_same_v<E, std::future_error>) {
    return E(static_cast<std::future_errc>(thrown.code));
  } else if constexpr (std::is_same_v<E, std::regex_error>) {
    return E(static_cast<std::regex_constants::error_type>(thrown.code));
  } else if constexpr (std::is_same_v<E, std::ios_base::failure>) {
    return E(thrown.own_words(std::make_error_code(std::io_errc::stream)));
  } else if constexpr (std::is_same_v<E, std::system_error>) {
    return thrown.text == thrown.error_code().message() ? E(thrown.error_code())
                                                        : E(thrown.error_code(), thrown.own_words(thrown.error_code()));
  } else if constexpr (std::is_same_v<E, std::filesystem::filesystem_error>) {
    return E("", thrown.error_code());
  } else if constexpr (std::is_constructible_v<E, std::string>) {
    return E(thrown.text);
  } else {
    return E();
  }
}

template <class E>
std::exception_ptr rebuild(const description& thrown) {
  const E plain = make<E>(thrown);
  if (plain.what() == thrown.text) return std::make_exception_ptr(plain);
  return std::make_exception_ptr(reworded<E>(plain, thrown.text));
}

template <class E>
bool recognise(const std::exception& thrown, description& into) {
  const auto* typed = dynamic_cast<const E*>(&thrown);
  if (typed == nullptr) return false;
  if constexpr (std::is_same_v<E, std::regex_error>) {
    into.code = typed->code();
  } else if constexpr (requires { typed->code(); }) {
    into.code = typed->code().value();
    into.system_category = typed->code().category() == std::system_category();
  }
  return true;
}

struct standard_type {
  bool (*recognise)(const std::exception&, description&);
  std::exception_ptr (*rebuild)(const description&);
};

template <class... E>
constexpr std::array<standard_type, sizeof...(E)> table{{{recognise<E>, rebuild<E>}...}};

/// Each stands before its bases.
constexpr auto standard_types =
    table<error, std::invalid_argument, std::domain_error, std::length_error, std::out_of_range, std::future_error,
          std::logic_error, std::range_error, std::overflow_error, std::underflow_error, std::regex_error,
          std::filesystem::filesystem_error, std::ios_base::failure, std::system_error, std::runtime_error,
          std::bad_array_new_length, std::bad_alloc, std::bad_any_cast, std::bad_cast, std::bad_typeid,
          std::bad_optional_access, std::bad_variant_access, std::bad_function_call, std::bad_weak_ptr,
          std::bad_exception, std::exception>;
constexpr std::uint8_t thrown_int = standard_types.size();
constexpr std::uint8_t thrown_string = thrown_int + 1;

description describe(const std::exception_ptr& exception) {
  description found;
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& thrown) {
    found.text = thrown.what();
    while (!standard_types.at(found.kind).recognise(thrown, found)) ++found.kind;
  } catch (int value) {
    found = {thrown_int, "", value};
  } catch (const std::string& text) {
    found = {thrown_string, text};
  } catch (const char* text) {
    found.text = text;
  } catch (...) {
    found.text =
        fmt::format("a task on another rank threw a `{}`, which cannot travel; derive it from a standard exception",
                    boost::core::demangle(abi::__cxa_current_exception_type()->name()));
  }
  return found;
}

}  // namespace

void put_exception(detail::wire& out, const std::exception_ptr& exception) { detail::pack(out, describe(exception)); }

std::exception_ptr get_exception(detail::wire& in) {
  const auto thrown = detail::unpack<description>(in);
  if (thrown.kind == thrown_int) return std::make_exception_ptr(thrown.code);
  if (thrown.kind == thrown_string) return std::make_exception_ptr(thrown.text);
  return standard_types.at(thrown.kind).rebuild(thrown);
}

void exception_state::swap_with_current() {
  auto& current = *reinterpret_cast<exception_state*>(abi::__cxa_get_globals());
  std::swap(caught, current.caught);
  std::swap(uncaught, current.uncaught);
}

}  // namespace tern::sched
