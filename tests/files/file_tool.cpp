// Runs the commands in its arguments in one root task, for the tests beside this file. A command is words with tabs
// between them, and prints one line: its answer, or "error: " and the message.

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <complex>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <tern/checkout.hpp>
#include <tern/error.hpp>
#include <tern/every_rank.hpp>
#include <tern/mapped_file.hpp>
#include <tern/npy.hpp>
#include <tern/per_rank.hpp>
#include <tern/text_file.hpp>

namespace {

using words = std::vector<std::string>;

/// The element at an index in row-major order. The tests have the same formula.
template <class T>
T pattern(std::size_t index) {
  const auto value = static_cast<int>(index * 7 % 101);
  if constexpr (std::is_same_v<T, bool>) {
    return value % 2 == 1;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(value);
  } else {
    return T(value, -1);
  }
}

template <class T>
void fill(tern::global_span<T> to) {
  std::size_t index = 0;
  for (T& each : tern::checkout(to, tern::write)) each = pattern<T>(index++);
}

template <class T>
std::string verdict(const T* elements, std::size_t rows, std::size_t columns, std::size_t stride) {
  for (std::size_t at = 0; at < rows * columns; ++at) {
    if (elements[at / columns * stride + at % columns] != pattern<T>(at)) return fmt::format("wrong at {}", at);
  }
  return fmt::format("{} {}", rows, columns);
}

/// save TYPE PATH COUNT, and load TYPE PATH.
template <class T>
std::string on_vector(const words& args) {
  if (args[0] == "save") {
    tern::global_vector<T> elements(std::stoul(args[3]), tern::distribution::block());
    fill(elements.span());
    tern::save(args[2], elements.span());
    return "saved";
  }
  const auto elements = tern::load<T>(args[2]);
  return verdict(tern::checkout(elements.span(), tern::read).data(), 1, elements.size(), 0);
}

std::string on_vector_of_type(const words& args) {
  using std::complex;
  const std::map<std::string, std::string (*)(const words&)> types{{"bool", on_vector<bool>},
                                                                   {"int8", on_vector<std::int8_t>},
                                                                   {"uint8", on_vector<std::uint8_t>},
                                                                   {"int16", on_vector<std::int16_t>},
                                                                   {"uint16", on_vector<std::uint16_t>},
                                                                   {"int32", on_vector<std::int32_t>},
                                                                   {"uint32", on_vector<std::uint32_t>},
                                                                   {"int64", on_vector<long long>},
                                                                   {"uint64", on_vector<std::uint64_t>},
                                                                   {"float32", on_vector<float>},
                                                                   {"float64", on_vector<double>},
                                                                   {"longdouble", on_vector<long double>},
                                                                   {"complex64", on_vector<complex<float>>},
                                                                   {"complex128", on_vector<complex<double>>},
                                                                   {"clongdouble", on_vector<complex<long double>>}};
  return types.at(args[1])(args);
}

/// cyclic FROM TO COUNT BLOCK: through the middle of a block-cyclic array, whose ends must stay as they are.
std::string through_cyclic(const words& args) {
  const std::size_t count = std::stoul(args[3]);
  tern::global_vector<double> all(count + 5, -1.0, tern::distribution::block_cyclic(std::stoul(args[4])));
  const auto middle = all.span().subspan(3, count);
  tern::load(args[1], middle);
  tern::save(args[2], middle);
  if (all[2] != -1.0 || all[count + 3] != -1.0) return "overwritten";
  return verdict(tern::checkout(middle, tern::read).data(), 1, count, 0);
}

/// matrix FROM TO TILE_ROWS TILE_COLUMNS, and block likewise: through the inside of a larger matrix.
std::string through_matrix(const words& args) {
  const tern::tile_shape tile{std::stoul(args[3]), std::stoul(args[4])};
  const std::size_t margin = args[0] == "block" ? 2 : 0;
  tern::global_matrix<double> all;
  if (margin == 0) {
    all = tern::load_matrix<double>(args[1], tile);
  } else {
    const std::vector<std::size_t> shape = tern::npy_shape(args[1]);
    all = {shape.at(0) + 2 * margin, shape.at(1) + 2 * margin, -1.0, tile};
    tern::load(args[1], all.span().inner(margin));
    if (all(2, 1) != -1.0 || all(all.rows() - 2, 2) != -1.0) return "overwritten";
  }
  tern::save(args[2], all.span().inner(margin));
  const auto view = tern::checkout(all.span().inner(margin), tern::read);
  return verdict(view.data(), view.rows(), view.columns(), view.stride());
}

/// lines FROM TO, and chunks likewise: writes each piece that the body got, in order, after its offset and length.
std::string list_text(const words& args) {
  using pieces = std::vector<std::pair<std::uint64_t, std::string>>;
  const tern::per_rank<pieces> seen;
  const auto note = [own = seen.ref()](std::string_view text, std::uint64_t offset) {
    own.local().emplace_back(offset, text);
  };
  args[0] == "lines" ? tern::for_each_line(args[1], note) : tern::for_each_chunk(args[1], note);
  pieces all = seen.combine([](pieces left, const pieces& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  });
  std::ranges::sort(all);
  std::ofstream out(args[2]);
  for (const auto& [offset, text] : all) out << offset << ' ' << text.size() << ' ' << text;
  return std::to_string(all.size());
}

/// count PATH: its lines, and the ranks that read some.
std::string count_lines(const words& args) {
  const tern::per_rank<std::uint64_t> lines;
  tern::for_each_line(args[1], [own = lines.ref()](std::string_view /*line*/) { ++own.local(); });
  const auto counts = tern::on_every_rank([own = lines.ref()] { return own.local(); });
  return fmt::format("{} {}", lines.combine(std::plus<>()), tern::rank_count() - std::ranges::count(counts, 0));
}

/// mapped PATH OFFSET [NEWER]: the sum of its 32-bit words, on which all ranks agree. NEWER replaces it once it is
/// open.
std::string sum_mapped(const words& args) {
  const tern::mapped_file file(args[1]);
  if (args.size() > 3) std::rename(args[3].c_str(), args[1].c_str());
  const auto sums = tern::on_every_rank([own = file.ref(), offset = std::stoul(args[2])] {
    std::uint64_t sum = 0;
    for (const std::uint32_t word : own.as<std::uint32_t>(offset)) sum += word;
    return sum;
  });
  if (std::ranges::count(sums, sums[0]) != tern::rank_count()) return "the ranks disagree";
  return fmt::format("{} {}", file.text().size(), sums[0]);
}

/// limit RANK BYTES fail|die: what a write beyond that size then does on that rank.
std::string limit_files(const words& args) {
  tern::on_rank(std::stoi(args[1]), [bytes = std::stoul(args[2]), dies = args[3] == "die"] {
    const rlimit no_core{0, 0};
    const rlimit size{bytes, RLIM_INFINITY};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &size);
    std::signal(SIGXFSZ, dies ? SIG_DFL : SIG_IGN);
  });
  return "limited";
}

/// peak: the most memory that any rank has held, in KiB.
std::string peak_memory(const words& /*args*/) {
  return std::to_string(std::ranges::max(tern::on_every_rank([] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  })));
}

/// copy FROM TO: a matrix, without looking at it.
std::string copy_matrix(const words& args) {
  tern::save(args[2], tern::load_matrix<double>(args[1]).span());
  return "copied";
}

/// enter DIRECTORY: on the calling rank alone.
std::string enter(const words& args) { return chdir(args[1].c_str()) == 0 ? "entered" : "not entered"; }

std::string answer(const char* command) {
  const std::map<std::string, std::string (*)(const words&)> commands{{"save", on_vector_of_type},
                                                                      {"load", on_vector_of_type},
                                                                      {"cyclic", through_cyclic},
                                                                      {"matrix", through_matrix},
                                                                      {"block", through_matrix},
                                                                      {"copy", copy_matrix},
                                                                      {"lines", list_text},
                                                                      {"chunks", list_text},
                                                                      {"count", count_lines},
                                                                      {"mapped", sum_mapped},
                                                                      {"limit", limit_files},
                                                                      {"peak", peak_memory},
                                                                      {"enter", enter}};
  words args;
  std::istringstream in(command);
  for (std::string word; std::getline(in, word, '\t');) args.push_back(word);
  try {
    return commands.at(args.at(0))(args);
  } catch (const tern::error& failure) {
    return fmt::format("error: {}", failure.what());
  }
}

}  // namespace

int main(int argc, char** argv) {
  tern::runtime runtime(argc, argv);
  runtime.run([&] {
    for (int at = 1; at < argc; ++at) std::puts(answer(argv[at]).c_str());
  });
}
