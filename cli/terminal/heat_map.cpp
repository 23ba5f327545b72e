// A row for each output token. Speech has its spectrogram below, on the same axis.
#include <algorithm>
#include <array>

#include "heat_grid.h"
#include "terminal/output.h"
#include "terminal/sections.h"

namespace heed::cli {
namespace {

constexpr Index frames_in_terminal = 80;
constexpr Index bands_in_terminal = 10;

std::string shades(const std::vector<double>& row, int repeats) {
  constexpr std::array blocks{"·", "░", "▒", "▓", "█"};
  std::string text;
  for (const double value : row) {
    for (int i = 0; i < repeats; ++i)
      text += blocks[std::clamp(static_cast<int>(value * 4 + 0.6), 0, 4)];
  }
  return text;
}

void add_line(const std::string& label, const std::string& rest) {
  print_line("{:>17} {}", label, rest);
}

}  // namespace

void print_heat_map(const models::HeatMap& map) {
  if (map.spectrogram.defined()) {
    const Grid weights = frame_weights(map, frames_in_terminal);
    for (std::size_t i = 0; i < weights.size(); ++i)
      add_line(token_label(map.output_tokens[i]), shades(weights[i], 1));
    print_line("");
    const Grid bands = loudness(map, bands_in_terminal, frames_in_terminal);
    for (const auto& band : bands)
      add_line(&band == &bands.front()  ? "high"
               : &band == &bands.back() ? "low"
                                        : "",
               shades(band, 1));
    return;
  }
  // A column is two wide, for a source token's first letter, even a Chinese one.
  std::string initials;
  for (const std::string& token : map.input_tokens)
    initials += fmt::format(
        "{:<2.1}", token_label(token.size() > 1 && token[0] == ' ' ? token.substr(1) : token));
  add_line("", initials);
  const Grid weights = rows_of(map.weights);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const auto& attended =
        map.input_tokens[std::ranges::max_element(weights[i]) - weights[i].begin()];
    add_line(token_label(map.output_tokens[i]),
             shades(weights[i], 2) + " " + token_label(attended));
  }
}

}  // namespace heed::cli
