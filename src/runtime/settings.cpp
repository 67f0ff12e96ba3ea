#include "src/runtime/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/Error.hpp>
#include <CLI/Validators.hpp>
#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <fstream>

namespace tern {
namespace {

constexpr std::size_t largest_size = std::size_t{1} << 46;

struct bad_value {};

template <class Number>
Number number(const std::string& text, Number least, Number most) {
  Number value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size() || value < least || value > most) throw bad_value();
  return value;
}

std::size_t size(std::string text, std::size_t least, std::size_t most) {
  if (text.find_first_of("0123456789") != 0) throw bad_value();  // a bare unit would pass for one of it
  try {
    CLI::AsSizeValue(false)(text);  // rewrites it as a number of bytes
  } catch (const CLI::ValidationError&) {
    throw bad_value();
  }
  return number(text, least, most);
}

template <class T>
T choice(const std::string& text, std::initializer_list<std::pair<std::string_view, T>> options) {
  for (const auto& [name, value] : options) {
    if (boost::iequals(name, text)) return value;
  }
  throw bad_value();
}

struct setting {
  std::string_view name;
  std::string_view takes;
  void (*apply)(settings&, const std::string&);
};

constexpr std::array<setting, 8> known{{
    {"TERN_BACKEND", "auto, mpi or ucx",
     [](settings& to, const std::string& text) {
       to.backend = choice<std::optional<rma::backend>>(
           text, {{"auto", {}}, {"mpi", rma::backend::mpi}, {"ucx", rma::backend::ucx}});
     }},
    {"TERN_RANKS_PER_NODE", "a whole number from 1",
     [](settings& to, const std::string& text) { to.ranks_per_node = number(text, 1, INT32_MAX); }},
    {"TERN_CACHE", "write-back, write-through or off",
     [](settings& to, const std::string& text) {
       using cache::policy;
       to.cache_policy = choice<policy>(
           text, {{"write-back", policy::write_back}, {"write-through", policy::write_through}, {"off", policy::off}});
     }},
    {"TERN_CACHE_SIZE", "a size from 64KiB to 64GiB, such as 128MiB, 128M or a number of bytes",
     [](settings& to, const std::string& text) {
       to.cache_size = size(text, cache::block_cache::min_size, std::size_t{64} << 30);
     }},
    {"TERN_HEAP_SIZE", "a size from 64KiB to 64TiB, such as 4GiB, 4G or a number of bytes",
     [](settings& to, const std::string& text) { to.heap_size = size(text, std::size_t{64} << 10, largest_size); }},
    {"TERN_STACK_SIZE", "a size from 32KiB to 1GiB, such as 64MiB, 64M or a number of bytes",
     [](settings& to, const std::string& text) {
       to.stack_size = size(text, std::size_t{32} << 10, std::size_t{1} << 30);
     }},
    {"TERN_STRESS", "a whole number from 0, the seed",
     [](settings& to, const std::string& text) { to.stress_seed = number<std::uint64_t>(text, 0, UINT64_MAX); }},
    // Acted on before main, in restart.cpp.
    {"TERN_KEEP_ASLR", "0 or 1", [](settings& /*to*/, const std::string& text) { number(text, 0, 1); }},
}};

}  // namespace

settings settings::parse(const char* const* environment) {
  settings parsed;
  for (; *environment != nullptr; ++environment) {
    const std::string_view variable = *environment;
    if (!variable.starts_with("TERN_")) continue;
    const std::string_view name = variable.substr(0, variable.find('='));
    const std::string value =
        boost::trim_copy(std::string(variable.substr(std::min(name.size() + 1, variable.size()))));
    const auto* found = std::ranges::find(known, name, &setting::name);
    if (found == known.end()) {
      std::vector<std::string_view> names(known.size());
      std::ranges::transform(known, names.begin(), &setting::name);
      parsed.warnings.push_back(
          fmt::format("{} is not a setting, and is ignored. The settings are {}.", name, fmt::join(names, ", ")));
      continue;
    }
    try {
      if (!value.empty()) found->apply(parsed, value);
    } catch (const bad_value&) {
      throw std::invalid_argument(fmt::format("{} is \"{}\", but it takes {}.", name, value, found->takes));
    }
  }
  return parsed;
}

std::string settings::common_part() const {
  return fmt::format("TERN_BACKEND={} TERN_RANKS_PER_NODE={} TERN_STACK_SIZE={}",
                     backend == rma::backend::mpi ? "mpi" : "ucx",
                     ranks_per_node == 0 ? "" : std::to_string(ranks_per_node), stack_size);
}

std::size_t usable_memory() {
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::size_t limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, physical) : physical;
}

}  // namespace tern
