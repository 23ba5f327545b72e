// Tagging words and raw texts of any length, in overlapping windows.
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include <cmath>

#include "core/kernels/gemm/row_independence.h"
#include "models/src/tag/tag_model.h"

namespace heed::models {
namespace {

// Enough for full speed, in little memory.
constexpr Index tokens_tagged_at_once = 2048;
// A window shares one part in so many with the next.
constexpr Index window_overlap_parts = 4;
constexpr double least_tag_probability = 1e-30;

// A window starts at the word `first` of its run, and answers for the words [own_first, own_end).
// The others are context.
struct WindowPlace {
  Index run, first, own_first, own_end;
};

// Two windows may each have seen part of a span. Where they disagree, the earlier is right.
void join_span(TaggedWords& answer, datasets::TokenSpan span, double probability) {
  if (answer.spans.empty() || span.first >= answer.spans.back().end) {
    answer.spans.push_back(std::move(span));
    answer.probabilities.push_back(probability);
  } else if (span.label == answer.spans.back().label && span.end > answer.spans.back().end) {
    answer.spans.back().end = span.end;
    answer.probabilities.back() = std::min(answer.probabilities.back(), probability);
  }
}

void decode_windows(const TagModel& model, std::span<const TagWindow> windows,
                    std::span<const WindowPlace> places, std::span<const TokenSpans> expected,
                    std::vector<TaggedWords>& answers) {
  const Sequences emissions = model.network->emissions(windows);
  check_sound(emissions.values());
  const std::optional<CRFScores> crf = model.network->transitions();
  const auto best =
      (crf ? crf_decode(emissions, *crf) : argmax(emissions, -1)).values().to_vector<Index>();
  const auto marginals =
      (crf ? crf_marginals(emissions, *crf) : softmax(emissions, -1)).values().to_vector<float>();
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const WindowPlace& place = places[i];
    const std::span<const Index> tags =
        std::span(best).subspan(emissions.offsets()[i], windows[i].size());
    const auto probability_of = [&](Index word, Index tag) -> double {
      return std::min(1.0F, marginals[(emissions.offsets()[i] + word) * model.tags.size() + tag]);
    };
    for (datasets::TokenSpan& span : model.tags.decode(tags)) {
      double probability = 1;
      for (Index word = span.first; word < span.end; ++word)
        probability = std::min(probability, probability_of(word, tags[word]));
      span.first += place.first;
      span.end += place.first;
      if (span.end > place.own_first && span.first < place.own_end)
        join_span(answers[place.run], std::move(span), probability);
    }
    if (expected.empty()) continue;
    const std::vector<Index> right =
        model.tags.encode(expected[place.run], place.first, place.first + windows[i].size());
    for (Index word = place.own_first - place.first; word < place.own_end - place.first; ++word) {
      if (right[word] >= 0)
        answers[place.run].loss -=
            std::log(probability_of(word, right[word]) + least_tag_probability);
    }
  }
}

// Whole sentences, with as many together as have at most `length` words.
std::vector<WordRun> passages_of(const WordRun& all, Index length) {
  std::vector<WordRun> passages;
  Index first = 0, previous = 0;
  for (const Index end : split_sentences(all.text, all.words)) {
    if (passages.empty() || end - first > length) {
      first = previous;
      passages.emplace_back();
    }
    passages.back() = {all.text, all.words.subspan(first, end - first)};
    previous = end;
  }
  return passages;
}

}  // namespace

std::vector<TaggedWords> TagModel::tag(std::span<const WordRun> runs,
                                       std::span<const TokenSpans> expected,
                                       const std::function<void(Index)>& on_progress) const {
  const Tape inference({.record = false});
  const kernels::IndependentRows same_bits_in_any_batch;
  std::vector<TaggedWords> answers(runs.size());
  std::vector<TagWindow> windows;
  std::vector<WindowPlace> places;
  Index tokens = 0;
  const auto flush = [&](Index runs_done) {
    if (windows.empty()) return;
    decode_windows(*this, std::exchange(windows, {}), std::exchange(places, {}), expected, answers);
    tokens = 0;
    if (on_progress) on_progress(runs_done);
  };
  for (Index run = 0; run < std::ssize(runs); ++run) {
    for (Index first = 0, done = 0; done < runs[run].size();) {
      TagWindow window = network->read(runs[run].from(first));
      const Index end = first + window.size();
      const Index overlap = end == runs[run].size() ? 0 : window.size() / window_overlap_parts;
      if (const Index own_end = end - overlap / 2; own_end > done) {
        places.push_back({run, first, std::exchange(done, own_end), own_end});
        tokens += std::ssize(window.ids);
        windows.push_back(std::move(window));
      }
      first = end - overlap;
      if (tokens >= tokens_tagged_at_once) flush(run);
    }
  }
  flush(std::ssize(runs));
  return answers;
}

std::vector<std::vector<Span>> TagModel::predict(std::span<const std::string> texts) const {
  std::vector<std::vector<datasets::ByteRange>> words(texts.size());
  std::vector<WordRun> passages;
  std::vector<Index> owners;
  for (Index i = 0; i < std::ssize(texts); ++i) {
    words[i] =
        read_numbered("text", i, std::ssize(texts), [&] { return split_words(texts[i], rules); });
    std::ranges::copy(passages_of({texts[i], words[i]}, *architecture().passage_length),
                      std::back_inserter(passages));
    owners.resize(passages.size(), i);
  }
  std::vector<std::vector<Span>> all(texts.size());
  const std::vector<TaggedWords> answers = tag(passages);
  for (std::size_t i = 0; i < passages.size(); ++i) {
    for (std::size_t k = 0; k < answers[i].spans.size(); ++k) {
      const datasets::TokenSpan& span = answers[i].spans[k];
      const datasets::ByteRange bytes{passages[i].words[span.first].begin,
                                      passages[i].words[span.end - 1].end};
      all[owners[i]].push_back({span.label, std::string(bytes.in(passages[i].text)), bytes.begin,
                                bytes.end, answers[i].probabilities[k]});
    }
  }
  return all;
}

}  // namespace heed::models
