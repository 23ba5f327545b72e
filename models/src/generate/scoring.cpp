#include "models/src/generate/scoring.h"

#include <heed/autograd/indexing.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <cmath>
#include <numbers>

#include "models/src/pipeline/checksum.h"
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
    for (Index done = stream.first_scored; done < stream.inputs(); done = windows.back().end) {
      const Index end = std::min(stream.inputs(), std::max(length, done + (length + 1) / 2));
      windows.push_back({{&stream, std::max<Index>(0, end - length), end}, done});
    }
  }
  return windows;
}

// Calls `visit(window, losses)` for each window in turn, with the cross-entropies of its scored
// tokens.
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
        targets.push_back(window.stream->ids[at + 1]);
      }
      tokens += window.size();
    }
    const Tensor states = model.network->states(sequences(inputs)).values();
    const Tensor losses =
        model.network->losses(index_select(states, 0, tensor(rows)), tensor(targets));
    std::span<const float> rest = losses.data<float>();
    for (const ScoredWindow& window : windows.first(inputs.size())) {
      visit(window, rest.first(window.end - window.first_scored));
      rest = rest.subspan(window.end - window.first_scored);
    }
    windows = windows.subspan(inputs.size());
  }
}

// Those of a conversation's prompt do not count.
Index scored_bytes(const datasets::Corpus::Row& row) {
  Index bytes = std::ssize(row.text);
  for (Index i = 0; i < row.conversation.prompt_messages; ++i)
    bytes -= std::ssize(row.conversation.messages[i].content) + 1;
  return bytes;
}

LanguageScores language_scores(const LossSum& sum, Index bytes) {
  return {sum.mean(), std::exp(sum.mean()),
          sum.nats / std::numbers::ln2 / static_cast<double>(bytes), sum.tokens};
}

}  // namespace

optim::Metrics LanguageScores::metrics() const {
  return {{"loss", loss}, {"perplexity", perplexity}, {"bits_per_byte", bits_per_byte}};
}

Index scoring_length(const GptModel& model) {
  return std::min(std::max(*model.architecture().context, longest_scoring_window),
                  model.options.max_positions);
}

StreamLosses stream_losses(const GptModel& model, const std::vector<TokenStream>& streams,
                           bool is_shared, const OnProgress& on_progress) {
  const std::vector<ScoredWindow> windows = scored_windows(streams, scoring_length(model));
  const RankShare share(std::ssize(windows), is_shared, [&] {
    Checksum text;
    for (const TokenStream& stream : streams) {
      for (const Index id : stream.ids) text.add(id);
    }
    return Metadata{{"the text", text.text()},
                    {"the model", checksum_of(model.parameters.state())}};
  });
  const auto is_unseen = [](const ScoredWindow& window, Index input) {
    return window.stream->is_seen.empty() || !window.stream->is_seen[input + 1];
  };
  using Nats = std::pair<double, double>;  // Of all of a window's tokens, and of the unseen.
  const std::vector<Nats> sums = share.gather<Nats>([&] {
    std::vector<Nats> own;
    for_each_window_loss(model, std::span(windows).subspan(share.first(), share.size()),
                         [&](const ScoredWindow& window, std::span<const float> losses) {
                           Nats& nats = own.emplace_back();
                           for (Index i = 0; i < std::ssize(losses); ++i) {
                             nats.first += losses[i];
                             if (is_unseen(window, window.first_scored + i))
                               nats.second += losses[i];
                           }
                           share.report(on_progress, std::ssize(own));
                         });
    return own;
  });
  StreamLosses total;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    total.all.nats += sums[i].first;
    total.unseen.nats += sums[i].second;
    for (Index at = windows[i].first_scored; at < windows[i].end; ++at) {
      ++total.all.tokens;
      total.unseen.tokens += is_unseen(windows[i], at) ? 1 : 0;
    }
  }
  return total;
}

TestScores<LanguageScores> score_corpus(const GptModel& model, const datasets::Corpus& data,
                                        bool is_shared, const OnProgress& on_progress,
                                        const datasets::RowRecord* record) {
  std::vector<bool> seen;
  Index bytes = 0, unseen_bytes = 0;
  for (const datasets::Corpus::Row& row : data.rows) {
    seen.push_back(record != nullptr && record->has_seen(row.fingerprint));
    bytes += scored_bytes(row);
    unseen_bytes += seen.back() ? 0 : scored_bytes(row);
  }
  const Index overlap = std::count(seen.begin(), seen.end(), true);
  if (overlap == 0) seen.clear();
  const StreamLosses losses =
      stream_losses(model, token_streams(data, model, on_progress, seen), is_shared, on_progress);
  check_sound(losses.all.nats);
  if (losses.all.tokens == 0) throw Error("there is no text to score");
  TestScores<LanguageScores> scores{language_scores(losses.all, bytes), overlap};
  if (overlap > 0 && losses.unseen.tokens > 0)
    scores.without_overlap = language_scores(losses.unseen, unseen_bytes);
  return scores;
}

std::vector<TokenSurprise> token_surprises(const GptModel& model, std::string_view text) {
  std::vector<TokenSurprise> tokens;
  std::vector<TokenStream> streams{
      TokenStream{.ids = {static_cast<std::int32_t>(model.markers.start)}}};
  for (const datasets::EncodedToken& token : model.vocabulary.encode_with_offsets(text)) {
    tokens.push_back({token.id, token.begin, token.end});
    streams[0].ids.push_back(static_cast<std::int32_t>(token.id));
  }
  auto next = tokens.begin();
  for_each_window_loss(model, scored_windows(streams, scoring_length(model)),
                       [&](const ScoredWindow& /*window*/, std::span<const float> losses) {
                         for (const float loss : losses) check_sound((next++)->nats = loss);
                       });
  return tokens;
}

}  // namespace heed::models
