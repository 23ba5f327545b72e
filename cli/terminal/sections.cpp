#include "terminal/sections.h"

#include <heed/core/detail/files.h>
#include <heed/models/html.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "terminal/output.h"

namespace heed::cli {
namespace {

using detail::frame_weights, detail::Grid, detail::label_numbers, detail::loudness, detail::rows_of,
    detail::token_label;

void print_content(const auto& /*only_for_pages*/) {}

void print_content(const models::Lines& lines) {
  for (const std::string& line : lines) print_line("{}", printable(with_flags(line)));
}

void print_content(const models::Table& table) {
  // fmt knows that a Chinese character takes two columns, and shows it in how much it pads.
  const auto columns_of = [](const std::string& cell) {
    return 2 * cell.size() - fmt::formatted_size("{:{}}", cell, cell.size());
  };
  std::vector<std::size_t> widths(table.rows[0].size());
  for (const auto& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], columns_of(printable(row[i])));
  }
  for (const auto& row : table.rows) {
    std::string line;
    for (Index i = 0; i < std::ssize(row); ++i) {
      line += fmt::format(fmt::runtime(i < table.text_columns ? "{}{:<{}}" : "{}{:>{}}"),
                          i == 0 ? "" : "  ", printable(row[i]), widths[i]);
    }
    print_line("{}", line);
  }
}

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

// A row for each output token. Speech has its spectrogram below, on the same axis.
void print_content(const models::HeatMap& map) {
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

std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  return printable(text);
}

// Each label has a colour. Without colour, a span reads [Ada Lovelace](PER).
void print_content(const std::vector<models::TaggedText>& texts) {
  constexpr std::array pastels{222, 157, 183, 153, 217, 229, 159, 252};  // Of 256 colours.
  const auto numbers = label_numbers(texts);
  const bool colour = shows_colour();
  for (const models::TaggedText& text : texts) {
    std::string line;
    for (const models::TaggedPiece& piece : text) {
      if (piece.label.empty()) {
        line += on_one_line(piece.text);
      } else if (colour) {
        line += fmt::format("\x1b[30;48;5;{}m{} \x1b[1m{}\x1b[0m",
                            pastels.at(numbers.at(piece.label) % pastels.size()),
                            on_one_line(piece.text), printable(piece.label));
      } else {
        line += fmt::format("[{}]({})", on_one_line(piece.text), printable(piece.label));
      }
    }
    print_line("  {}", line);
  }
}

// Orange for, and blue against. Without colour, the strongest are marked *for* and ~against~.
void print_content(const models::Highlights& highlights) {
  // Of the 256-colour palette.
  constexpr std::array oranges{230, 222, 214, 208}, blues{195, 153, 111, 75};
  const bool colour = shows_colour();
  std::string line;
  std::string_view open_mark;
  for (const models::Highlight& piece : highlights) {
    const std::string text = on_one_line(piece.text);
    const auto level = static_cast<std::size_t>(std::abs(piece.strength) * oranges.size());
    if (colour && level > 0) {
      line += fmt::format("\x1b[30;48;5;{}m{}\x1b[0m",
                          (piece.strength > 0 ? oranges : blues).at(level - 1), text);
    } else if (!text.empty()) {
      // Neighbours share one pair of marks.
      const std::string_view mark = level < 2 ? "" : piece.strength > 0 ? "*" : "~";
      if (mark != open_mark) line.append(std::exchange(open_mark, mark)).append(mark);
      line += text;
    }
  }
  print_line("  {}{}", line, open_mark);
}

}  // namespace

bool shows_colour() { return is_terminal(stdout) && std::getenv("NO_COLOR") == nullptr; }

void write_page(const std::filesystem::path& path, const models::Page& page) {
  detail::write_file(path, html_document(page, {.reword = with_flags}));
}

void print_sections(const std::vector<models::Section>& sections) {
  for (const models::Section& section : sections) {
    const bool continues =
        section.title.empty() && std::holds_alternative<models::Highlights>(section.content);
    if (&section != sections.data() && !continues) print_line("");
    if (!section.title.empty()) print_line("{}:", printable(section.title));
    std::visit([](const auto& content) { print_content(content); }, section.content);
  }
}

}  // namespace heed::cli
