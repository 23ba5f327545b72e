#include "models/src/generate/scoring.h"

#include <heed/autograd/indexing.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <cmath>
#include <numbers>

#include "models/src/pipeline/checksum.h"
#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/rank_share.h"

namespace heed::models {
namespace {

// Longer windows cost more in attention than they gain.
constexpr Index longest_scoring_window = 1024;
constexpr Index tokens_scored_at_once = 1024;

struct ScoredWindow : TokenWindow {
  Index first_scored;  // The inputs before it are only context.
};

std::vector<ScoredWindow> scored_windows(const std::vector<TokenStream>& streams, Index length) {
  std::vector<ScoredWindow> windows;
  for (const TokenStream& stream : streams) {
    for (Index done = 0, inputs = std::ssize(stream) - 1; done < inputs;
         done = windows.back().end) {
      const Index end = std::min(inputs, done + (done == 0 ? length : (length + 1) / 2));
      windows.push_back({{&stream, std::max<Index>(0, end - length), end}, done});
    }
  }
  return windows;
}

// Calls `visit(losses)` for each window in turn, with the cross-entropies of its scored tokens.
template <class Visit>
void for_each_window_loss(const GptModel& model, std::span<const ScoredWindow> windows,
                          const Visit& visit) {
  const Tape unrecorded({.record = false});
  while (!windows.empty()) {
    std::vector<std::vector<Index>> inputs;
    std::vector<Index> rows, targets;
    for (Index tokens = 0; inputs.size() < windows.size() && tokens < tokens_scored_at_once;) {
      const ScoredWindow& window = windows[inputs.size()];
      inputs.push_back(window.inputs(model.restarts_windows()));
      for (Index at = window.first_scored; at < window.end; ++at) {
        rows.push_back(tokens + at - window.begin);
        targets.push_back((*window.stream)[at + 1]);
      }
      tokens += window.size();
    }
    const Tensor states = model.network->states(sequences(inputs)).values();
    const Tensor losses =
        model.network->losses(index_select(states, 0, tensor(rows)), tensor(targets));
    std::span<const float> rest = losses.data<float>();
    for (const ScoredWindow& window : windows.first(inputs.size())) {
      visit(rest.first(window.end - window.first_scored));
      rest = rest.subspan(window.end - window.first_scored);
    }
    windows = windows.subspan(inputs.size());
  }
}

}  // namespace

optim::Metrics LanguageScores::metrics() const {
  return {{"loss", loss}, {"perplexity", perplexity}, {"bits_per_byte", bits_per_byte}};
}

Index scoring_length(const GptModel& model) {
  return std::min(std::max(*model.architecture().context, longest_scoring_window),
                  model.options.max_positions);
}

std::vector<double> stream_losses(const GptModel& model, const std::vector<TokenStream>& streams,
                                  bool is_shared, const OnProgress& on_progress) {
  const std::vector<ScoredWindow> windows = scored_windows(streams, scoring_length(model));
  const RankShare share(std::ssize(windows), is_shared, [&] {
    Checksum text;
    for (const TokenStream& stream : streams) {
      for (const Index id : stream) text.add(id);
    }
    return Metadata{{"the text", text.text()},
                    {"the model", checksum_of(model.parameters.state())}};
  });
  const std::vector<double> sums = share.gather<double>([&] {
    std::vector<double> own;
    for_each_window_loss(model, std::span(windows).subspan(share.first(), share.size()),
                         [&](std::span<const float> losses) {
                           own.push_back(std::accumulate(losses.begin(), losses.end(), 0.0));
                           share.report(on_progress, std::ssize(own));
                         });
    return own;
  });
  std::vector<double> totals(streams.size());
  for (std::size_t i = 0; i < sums.size(); ++i)
    totals[windows[i].stream - streams.data()] += sums[i];
  return totals;
}

TestScores<LanguageScores> score_corpus(const GptModel& model, const datasets::Corpus& data,
                                        bool is_shared, const OnProgress& on_progress,
                                        const datasets::RowRecord* record) {
  std::map<TokenStream, double> known;  // So that leaving out a few documents costs nothing.
  return scores_with_overlap(data, record, [&](const std::vector<Index>& rows) {
    const datasets::Corpus some = select_rows(data, rows);
    const std::vector<TokenStream> streams = token_streams(some, model, on_progress);
    std::vector<TokenStream> fresh;
    for (const TokenStream& stream : streams) {
      if (known.emplace(stream, 0).second) fresh.push_back(stream);
    }
    const std::vector<double> losses = stream_losses(model, fresh, is_shared, on_progress);
    for (std::size_t i = 0; i < fresh.size(); ++i) known[fresh[i]] = losses[i];

    double nats = 0;
    for (const TokenStream& stream : streams) nats += known.at(stream);
    check_sound(nats);
    const Index tokens = predicted_tokens(streams);
    if (tokens == 0) throw Error("there is no text to score");
    const double loss = nats / static_cast<double>(tokens);
    return LanguageScores{loss, std::exp(loss),
                          nats / std::numbers::ln2 / static_cast<double>(some.bytes()), tokens};
  });
}

std::vector<TokenSurprise> token_surprises(const GptModel& model, std::string_view text) {
  std::vector<TokenSurprise> tokens;
  std::vector<TokenStream> streams{{static_cast<std::int32_t>(model.markers.start)}};
  for (const datasets::EncodedToken& token : model.vocabulary.encode_with_offsets(text)) {
    tokens.push_back({token.id, token.begin, token.end});
    streams[0].push_back(token.id);
  }
  auto next = tokens.begin();
  for_each_window_loss(model, scored_windows(streams, scoring_length(model)),
                       [&](std::span<const float> losses) {
                         for (const float loss : losses) check_sound((next++)->nats = loss);
                       });
  return tokens;
}

}  // namespace heed::models
