#include "models/src/generate/sampling.h"

#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include <cmath>

#include "core/kernels/gemm/row_independence.h"

namespace heed::models {
namespace {

// These bound the key-value cache of one batch, unless a single text is longer.
constexpr std::size_t most_texts_at_once = 16;
constexpr Index most_prompt_tokens_at_once = 4096;

void check_generate_options(const GenerateOptions& options) {
  if (options.max_tokens < 0)
    throw SettingError("`max_tokens` must be at least 0, not {}", options.max_tokens);
  if (!(options.temperature >= 0) || std::isinf(options.temperature))
    throw SettingError("`temperature` must be a number of at least 0, not {}", options.temperature);
  if (options.top_k < 0) throw SettingError("`top_k` must be at least 0, not {}", options.top_k);
  if (!(options.top_p > 0 && options.top_p <= 1))
    throw SettingError("`top_p` must be above 0 and at most 1, not {}", options.top_p);
  for (const std::string& stop : options.stop) {
    if (stop.empty() || (stop[0] & 0xc0) == 0x80)
      throw SettingError("`stop` must be UTF-8 text, and not empty");
  }
}

// One text that is being written.
class Writing {
 public:
  Writing(const GptModel& model, std::vector<Index> prompt, const GenerateOptions& options,
          Generator random)
      : window(std::move(prompt)),
        model_(model),
        options_(options),
        random_(random),
        stream_(model.vocabulary, options.chat ? std::span<const Index>() : window) {
    result.prompt_tokens = std::ssize(window);
    result.tokens_cut = std::max<Index>(0, result.prompt_tokens - model.options.max_positions);
    drop_first(result.tokens_cut);
  }

  bool is_done() const {
    return result.ended || result.stopped || std::ssize(result.tokens) == options_.max_tokens;
  }

  // Takes the next token. Tells whether the text goes on from its cache: a window that has moved
  // gives every token another position.
  bool advance(std::span<const float> logits) {
    const Index id = draw_token(logits, options_, random_);
    result.ended = std::ranges::count(model_.markers.ends, id) > 0;
    if (!result.ended) {
      result.tokens.push_back(id);
      window.push_back(id);
      emit(stream_.add(id));
    }
    if (is_done() && !result.stopped) emit(stream_.finish());
    if (is_done()) {
      release(held_.size());
      return false;
    }
    const Index positions = model_.options.max_positions;
    if (std::ssize(window) <= positions) return true;
    result.windowed = true;
    drop_first(std::ssize(window) - (positions + 1) / 2);
    return false;
  }

  std::vector<Index> window;  // The tokens that the model sees.
  Generation result;

 private:
  void drop_first(Index count) {
    window.erase(window.begin(), window.begin() + count);
    if (count > 0 && window.size() > 1 && model_.restarts_windows())
      window[0] = model_.markers.start;
  }

  // Holds back the end of the text for as long as it may turn out to be a stop string.
  void emit(const std::string& text) {
    held_ += text;
    std::size_t end = std::string::npos;
    for (const std::string& stop : options_.stop) end = std::min(end, held_.find(stop));
    result.stopped = end != std::string::npos;
    if (result.stopped) return held_.resize(end);
    const auto may_start = [&](const std::string& stop) {
      return stop.starts_with(std::string_view(held_).substr(end));
    };
    for (end = 0; end < held_.size() && std::ranges::none_of(options_.stop, may_start);) ++end;
    release(end);
  }

  void release(std::size_t bytes) {
    const std::string text = held_.substr(0, bytes);
    held_.erase(0, bytes);
    result.text += text;
    if (options_.on_text && !text.empty()) options_.on_text(text);
  }

  const GptModel& model_;
  const GenerateOptions& options_;
  Generator random_;
  TextStream stream_;
  std::string held_;
};

// Reads each text's window, and then writes until each is done or has moved its window.
void write_with_one_cache(const GptModel& model, std::vector<Writing*> texts) {
  nn::KeyValueCache cache;
  std::vector<std::vector<Index>> unread = mapped(texts, &Writing::window);
  while (!texts.empty()) {
    const Tensor logits =
        model.network->logits(last(model.network->states(sequences(unread), cache)));
    check_sound(logits);
    std::vector<Index> kept;
    for (Index i = 0; i < std::ssize(texts); ++i) {
      // Rows beyond the vocabulary are padding, and stand for no text.
      if (texts[i]->advance(
              logits.data<float>().subspan(i * logits.size(1), model.vocabulary.size())))
        kept.push_back(i);
    }
    if (kept.size() < texts.size()) cache.select(kept);
    texts = mapped(kept, [&](Index i) { return texts[i]; });
    unread = mapped(texts, [](const Writing* text) { return std::vector{text->window.back()}; });
  }
}

}  // namespace

Index draw_token(std::span<const float> logits, const GenerateOptions& options, Generator& random) {
  const float* const best = std::max_element(logits.data(), logits.data() + logits.size());
  if (options.temperature == 0) return best - logits.data();
  struct Candidate {
    double weight;
    Index id;
  };
  std::vector<Candidate> candidates(logits.size());
  for (Index id = 0; id < std::ssize(logits); ++id)
    candidates[id] = {std::exp((double{logits[id]} - *best) / options.temperature), id};
  const auto is_likelier = [&](const Candidate& a, const Candidate& b) {
    return logits[a.id] != logits[b.id] ? logits[a.id] > logits[b.id] : a.id < b.id;
  };
  const auto total_weight = [&] {
    double total = 0;
    for (const Candidate& candidate : candidates) total += candidate.weight;
    return total;
  };
  // The first candidate at which the weights add up to `share`.
  const auto reaching = [&](double share) {
    auto at = candidates.begin();
    while (at + 1 != candidates.end() && (share -= at->weight) > 0) ++at;
    return at;
  };

  if (options.top_k > 0 && options.top_k < std::ssize(candidates)) {
    std::ranges::partial_sort(candidates, candidates.begin() + options.top_k, is_likelier);
    candidates.resize(options.top_k);
  }
  if (options.top_p < 1) {
    // Those that are this unlikely add up to less than what goes, so they need no sorting.
    const double total = total_weight();
    const double least = (1 - options.top_p) * total / static_cast<double>(2 * candidates.size());
    std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.weight < least; });
    std::ranges::sort(candidates, is_likelier);
    candidates.erase(reaching(options.top_p * total) + 1, candidates.end());
  }
  return reaching((1 - random.uniform()) * total_weight())->id;
}

std::vector<Draws> draws_in_order(std::uint64_t seed, Index first, std::size_t count) {
  std::vector<Draws> all(count);
  for (Draws& one : all) one = {seed, first++};
  return all;
}

std::vector<Generation> continue_prompts(const GptModel& model, const Lines& prompts,
                                         const GenerateOptions& options, std::vector<Draws> draws) {
  check_generate_options(options);
  if (options.chat) prompt_ids(model, "", true);
  const Tape unrecorded({.record = false});
  const kernels::IndependentRows same_bits_in_any_batch;
  if (draws.empty()) draws = draws_in_order(options.seed, 0, prompts.size());
  std::vector<Writing> texts;
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    texts.emplace_back(model, prompt_ids(model, prompts[i], options.chat), options,
                       Generator(draws[i].seed).fork("generate").fork(draws[i].position));
  }
  for (auto oldest = texts.begin(); oldest != texts.end(); ++oldest) {
    while (!oldest->is_done()) {
      std::vector<Writing*> batch;
      Index tokens = 0;
      for (auto text = oldest; text != texts.end() && batch.size() < most_texts_at_once &&
                               tokens < most_prompt_tokens_at_once;
           ++text) {
        if (text->is_done()) continue;
        batch.push_back(&*text);
        tokens += std::ssize(text->window);
      }
      write_with_one_cache(model, batch);
    }
  }
  return mapped(texts, &Writing::result);
}

}  // namespace heed::models
