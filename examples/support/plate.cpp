#include "plate.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <stdexcept>
#include <tern/loops.hpp>
#include <tern/matrix_view.hpp>

namespace plate {
namespace {

constexpr double cool = 20;
constexpr double warm = 80;
constexpr double hot = 100;

/// In fractions of the side.
struct disc {
  double row;
  double column;
  double radius;
};

std::array<png_byte, 3> colour(double temperature) {
  const auto channel = [heat = 3 * (temperature - cool) / (hot - cool)](int from) {
    return static_cast<png_byte>(heat > from ? 255 * std::min(heat - from, 1.0) : 0);
  };
  return {channel(0), channel(1), channel(2)};
}

}  // namespace

double initial(std::size_t row, std::size_t column, std::size_t side) {
  constexpr std::array<disc, 3> discs{{{0.4, 0.3, 0.16}, {0.7, 0.68, 0.11}, {0.3, 0.75, 0.05}}};
  if (row == 0) return warm;
  for (const disc& each : discs) {
    const double down = row - each.row * side;
    const double across = column - each.column * side;
    if (down * down + across * across < each.radius * each.radius * side * side) return hot;
  }
  return cool;
}

std::uint64_t digest(std::span<const double> elements, std::size_t first_index) {
  std::uint64_t sum = 0;
  for (std::size_t at = first_index == 0 ? 1 : 0; at < elements.size(); ++at) {
    const auto bits = std::bit_cast<std::uint64_t>(elements[at]);
    sum += (bits ^ bits >> 32) * (2 * (first_index + at) + 1);
  }
  return sum;
}

std::uint64_t digest(tern::matrix_span<const double> whole) {
  const auto of_row = [whole](std::size_t row) {
    return digest(tern::checkout(whole.block(row, 0, 1, whole.columns()), tern::read).row(0), row * whole.columns());
  };
  return tern::parallel_reduce(0, whole.rows(), std::uint64_t{0}, of_row, std::plus<>());
}

band::band(std::size_t first_row, std::size_t rows, std::size_t side)
    : first_row_(first_row), rows_(rows), side_(side), now_((rows + 2) * side) {
  for (std::size_t number = 0; number < rows; ++number) {
    for (std::size_t column = 0; column < side; ++column)
      row(number)[column] = initial(first_row + number, column, side);
  }
  next_ = now_;
}

void band::step() {
  for (std::size_t number = 0; number < rows_; ++number) {
    if (first_row_ + number == 0 || first_row_ + number + 1 == side_) continue;
    const double* above = row(number - 1);
    const double* own = row(number);
    const double* below = row(number + 1);
    double* out = &next_[(number + 1) * side_];
    for (std::size_t column = 1; column + 1 < side_; ++column)
      out[column] = relaxed(own[column], above[column], below[column], own[column - 1], own[column + 1]);
  }
  now_.swap(next_);
}

std::uint64_t band::digest() const {
  return plate::digest(std::span(now_).subspan(side_, rows_ * side_), first_row_ * side_);
}

std::uint64_t digest_after(std::size_t side, std::int64_t steps) {
  band whole(0, side, side);
  for (std::int64_t step = 0; step < steps; ++step) whole.step();
  return whole.digest();
}

void draw(tern::matrix_span<const double> whole, const std::string& path) {
  const std::size_t side = whole.rows();
  const std::size_t pixels = std::min<std::size_t>(side, 1024);
  std::vector<std::array<png_byte, 3>> colours;
  for (std::size_t y = 0; y < pixels; ++y) {
    const auto line = tern::checkout(whole.block(y * side / pixels, 0, 1, side), tern::read);
    for (std::size_t x = 0; x < pixels; ++x) colours.push_back(colour(line(0, x * side / pixels)));
  }
  colours[0] = colour(warm);

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = image.height = pixels;
  image.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&image, path.c_str(), 0, colours.data(), 0, nullptr) == 0)
    throw std::runtime_error(fmt::format("cannot write \"{}\": {}", path, image.message));
}

}  // namespace plate
