#include "models/src/text/views.h"

#include <heed/models/detail/format.h>

#include <algorithm>
#include <cmath>

#include "models/src/pipeline/lists.h"
#include "models/src/text/pairs.h"

namespace heed::models {
namespace {

constexpr std::size_t ngrams_shown = 12;
// Only a part that the model did not read makes a gap this long.
constexpr std::size_t longest_gap = 60;

// Tokens [first, end), and the number that shades them.
struct Stretch {
  Index first, end;
  double value;
};

std::string_view spelling_of(std::string_view text, const Attribution& reasons, Index first,
                             Index end) {
  const Index begin = reasons.tokens[first].begin;
  return text.substr(begin, reasons.tokens[end - 1].end - begin);
}

// Only attention above an even share shows, since a short text gives every word a good deal.
Highlights highlights_of(std::string_view text, SecondText pair, const Attribution& reasons,
                         const std::vector<Stretch>& stretches, bool is_attention) {
  const double floor = is_attention ? 1 / std::max(1.0, static_cast<double>(stretches.size())) : 0;
  const auto excess = [&](double value) {
    return value < 0 ? value : std::max(0.0, value - floor);
  };
  double largest = floor / 2 + 1e-30;  // Among nearly even weights, none stands out.
  for (const Stretch& stretch : stretches)
    largest = std::max(largest, std::abs(excess(stretch.value)));

  Highlights highlights;
  Index written = 0;
  const auto add_gap = [&](Index end) {
    highlights.push_back({detail::shortened(text.substr(written, end - written), longest_gap)});
  };
  const auto go_on_to_pair = [&] {
    add_gap(std::ssize(text));
    highlights.push_back({between_texts});
    text = *std::exchange(pair, std::nullopt);
    written = 0;
  };
  for (const auto& [first, end, value] : stretches) {
    if (pair && reasons.tokens[first].in_pair) go_on_to_pair();
    add_gap(reasons.tokens[first].begin);
    highlights.push_back({std::string(spelling_of(text, reasons, first, end)), true, value,
                          excess(value) / largest, end - first > 1 || reasons.tokens[first].known});
    written = reasons.tokens[end - 1].end;
  }
  if (pair) go_on_to_pair();
  add_gap(std::ssize(text));
  return highlights;
}

std::vector<Stretch> one_per_token(const std::vector<double>& values) {
  std::vector<Stretch> stretches(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) stretches[i] = {i, i + 1, values[i]};
  return stretches;
}

}  // namespace

Highlights token_highlights(std::string_view text, const Attribution& reasons,
                            double ExplainedToken::*field, SecondText pair) {
  const std::vector<double> values = mapped(reasons.tokens, field);
  return highlights_of(text, pair, reasons, one_per_token(values),
                       field == &ExplainedToken::attention);
}

std::vector<Section> attribution_views(std::string_view text, const Attribution& reasons,
                                       const std::string& subject, SecondText pair) {
  std::vector<Section> views;
  if (reasons.tokens.empty()) return views;
  const bool several = reasons.heads.size() > 1;
  if (!reasons.heads.empty()) {
    views.push_back({several ? "Attention, the mean of all heads" : "Attention",
                     token_highlights(text, reasons, &ExplainedToken::attention, pair)});
  }
  views.push_back({"Saliency, for and against " + subject,
                   token_highlights(text, reasons, &ExplainedToken::saliency, pair)});
  const auto sentences = mapped(reasons.sentences, [](const ExplainedSentence& one) {
    return Stretch{one.first_token, one.end_token, one.attention};
  });
  if (!sentences.empty())
    views.push_back(
        {"Attention to sentences", highlights_of(text, pair, reasons, sentences, true)});
  for (const AttentionHead& head : reasons.heads) {
    if (!several) break;
    views.push_back({"Attention of " + head.name,
                     highlights_of(text, pair, reasons, one_per_token(head.weights), true)});
  }
  Table ngrams{{{"n-gram", "for " + subject}}};
  for (const auto& [first, end, weight] : reasons.ngrams) {
    if (ngrams.rows.size() > ngrams_shown) break;
    ngrams.rows.push_back({detail::shortened(spelling_of(text, reasons, first, end)),
                           fmt::format("{:+.3f}", weight)});
  }
  if (!reasons.ngrams.empty()) views.push_back({"The n-grams that counted most", ngrams});
  return views;
}

Json attribution_json(std::string_view text, const Attribution& reasons, SecondText pair) {
  Json json;
  for (const char* list : {"tokens", "heads", "sentences", "ngrams"}) json[list] = Json::array();
  const auto add = [&](const char* list, Index first, Index end, const Json& fields) {
    const bool in_pair = pair && reasons.tokens[first].in_pair;
    json[list].push_back({{"text", spelling_of(in_pair ? *pair : text, reasons, first, end)},
                          {"begin", reasons.tokens[first].begin},
                          {"end", reasons.tokens[end - 1].end}});
    if (pair) json[list].back()["in_pair"] = in_pair;
    json[list].back().update(fields);
  };
  for (Index i = 0; i < std::ssize(reasons.tokens); ++i) {
    const ExplainedToken& token = reasons.tokens[i];
    add("tokens", i, i + 1,
        {{"known", token.known},
         {"attention", reasons.heads.empty() ? Json() : Json(token.attention)},
         {"saliency", token.saliency}});
  }
  for (const AttentionHead& head : reasons.heads)
    json["heads"].push_back({{"name", head.name}, {"weights", head.weights}});
  for (const auto& [first, end, attention] : reasons.sentences)
    add("sentences", first, end, {{"attention", attention}});
  for (const auto& [first, end, weight] : reasons.ngrams)
    add("ngrams", first, end, {{"weight", weight}});
  return json;
}

}  // namespace heed::models
