#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tern/matrix_span.hpp>
#include <vector>

/// The square plate of the heat example. Its edges keep their temperature, and no step reads its corners.
namespace plate {

/// A cool plate with a warm top edge and a few hot discs.
double initial(std::size_t row, std::size_t column, std::size_t side);

/// The next temperature of a point.
inline double relaxed(double centre, double above, double below, double left, double right) {
  return 0.2 * (centre + (above + below) + (left + right));
}

/// The digests of a plate's parts add up to its own. It depends on every bit but those of the top left corner.
std::uint64_t digest(std::span<const double> elements, std::size_t first_index);
std::uint64_t digest(tern::matrix_span<const double> whole);

/// Rows of a plate in one process, with a spare row above them and one below.
class band {
 public:
  band(std::size_t first_row, std::size_t rows, std::size_t side);

  /// -1 and `rows` are the spare ones.
  [[nodiscard]] double* row(std::ptrdiff_t number) { return &now_[(number + 1) * side_]; }
  void step();
  [[nodiscard]] std::uint64_t digest() const;

 private:
  std::size_t first_row_;
  std::size_t rows_;
  std::size_t side_;
  std::vector<double> now_;
  std::vector<double> next_;
};

/// The digest of a plate after `steps`, by plain C++.
std::uint64_t digest_after(std::size_t side, std::int64_t steps);

/// Writes a PNG file of at most 1024 pixels a side, from black for cool to white for hot.
void draw(tern::matrix_span<const double> whole, const std::string& path);

}  // namespace plate
