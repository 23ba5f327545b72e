#include "highlights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "output.h"

namespace heed::cli {
namespace {

// Tokens [first, end), and the number that shades them.
struct Stretch {
  Index first, end;
  double value;
};

// Strengths are the values' distance above `floor`, or below 0, as a share of the largest.
Highlights highlights_of(std::string_view text, const models::Explanation& explanation,
                         const std::vector<Stretch>& stretches, double floor) {
  const auto excess = [&](double value) {
    return value < 0 ? value : std::max(0.0, value - floor);
  };
  double largest = floor / 2 + 1e-30;  // Among nearly even weights, none stands out.
  for (const Stretch& stretch : stretches)
    largest = std::max(largest, std::abs(excess(stretch.value)));

  const std::vector<models::ExplainedToken>& tokens = explanation.tokens;
  Highlights highlights;
  Index written = 0;
  const auto add_gap = [&](Index end) {
    highlights.push_back({text.substr(written, end - written)});
  };
  for (const Stretch& stretch : stretches) {
    const Index begin = tokens[stretch.first].begin, end = tokens[stretch.end - 1].end;
    add_gap(begin);
    highlights.push_back({text.substr(begin, end - begin), excess(stretch.value) / largest, true,
                          stretch.value,
                          stretch.end - stretch.first > 1 || tokens[stretch.first].known});
    written = end;
  }
  add_gap(std::ssize(text));
  return highlights;
}

std::vector<Stretch> one_per_token(const std::vector<double>& values) {
  std::vector<Stretch> stretches(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) stretches[i] = {i, i + 1, values[i]};
  return stretches;
}

std::vector<double> each_tokens(const models::Explanation& explanation,
                                double models::ExplainedToken::*field) {
  std::vector<double> values(explanation.tokens.size());
  std::ranges::transform(explanation.tokens, values.begin(), field);
  return values;
}

double even_share(std::size_t count) {
  return 1 / static_cast<double>(std::max<std::size_t>(1, count));
}

// Only a part that the model did not read makes a gap this long.
std::string gap_text(std::string_view gap) { return shortened(gap, 60); }

}  // namespace

Highlights attention_highlights(std::string_view text, const models::Explanation& explanation,
                                const std::vector<double>& weights) {
  return highlights_of(text, explanation, one_per_token(weights), even_share(weights.size()));
}

Highlights attention_highlights(std::string_view text, const models::Explanation& explanation) {
  return attention_highlights(text, explanation,
                              each_tokens(explanation, &models::ExplainedToken::attention));
}

Highlights sentence_highlights(std::string_view text, const models::Explanation& explanation) {
  std::vector<Stretch> stretches;
  stretches.reserve(explanation.sentences.size());
  for (const auto& [first, end, attention] : explanation.sentences)
    stretches.push_back({first, end, attention});
  return highlights_of(text, explanation, stretches, even_share(stretches.size()));
}

Highlights saliency_highlights(std::string_view text, const models::Explanation& explanation) {
  return highlights_of(text, explanation,
                       one_per_token(each_tokens(explanation, &models::ExplainedToken::saliency)),
                       0);
}

bool shows_colour() { return is_terminal(stdout) && std::getenv("NO_COLOR") == nullptr; }

std::string for_terminal(const Highlights& highlights, bool colour) {
  // Of the 256-colour palette.
  constexpr std::array oranges{230, 222, 214, 208}, blues{195, 153, 111, 75};
  std::string result;
  std::string_view open_mark;
  for (const Highlight& piece : highlights) {
    std::string text = piece.is_token ? std::string(piece.text) : gap_text(piece.text);
    std::ranges::replace_if(
        text, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
    text = printable(text);
    const auto level = static_cast<std::size_t>(std::abs(piece.strength) * oranges.size());
    if (colour && level > 0) {
      result += fmt::format("\x1b[30;48;5;{}m{}\x1b[0m",
                            (piece.strength > 0 ? oranges : blues).at(level - 1), text);
    } else {
      if (text.empty()) continue;
      // Neighbours share one pair of marks.
      const std::string_view mark = level < 2 ? "" : piece.strength > 0 ? "*" : "~";
      if (mark != open_mark) result.append(std::exchange(open_mark, mark)).append(mark);
      result += text;
    }
  }
  return result.append(open_mark);
}

Html for_page(const Highlights& highlights) {
  Html result;
  for (const Highlight& piece : highlights) {
    if (!piece.is_token) {
      result += html("{}", gap_text(piece.text));
      continue;
    }
    result += html(R"html(<span{} style="background:rgba({},{:.2f})" title="{:.3g}">{}</span>)html",
                   Html{piece.known ? "" : R"( class="unknown")"},
                   piece.strength > 0 ? "255,140,20" : "70,140,255", 0.8 * std::abs(piece.strength),
                   piece.value, piece.text);
  }
  return html("<p class=\"text\" dir=\"auto\">{}</p>\n", result);
}

}  // namespace heed::cli
