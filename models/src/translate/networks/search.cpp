#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/models/search.h>

#include <algorithm>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "core/kernels/parallel.h"
#include "core/kernels/softmax.h"
#include "models/src/pipeline/lists.h"

namespace heed::models {
namespace {

// One way for a row to go on.
struct Extension {
  double log_probability;  // Of the whole output so far.
  Index row, token;

  // The better first.
  bool operator<(const Extension& other) const {
    return std::tuple(-log_probability, row, token) <
           std::tuple(-other.log_probability, other.row, other.token);
  }
};

class Search {
 public:
  Search(Index batch, const SearchOptions& options) : options_(options), finished_(batch) {
    for (Index owner = 0; owner < batch; ++owner) {
      const Generator random = Generator(options.seed).fork(options.first_source + owner);
      for (Index draw = 0; draw < (samples() ? options.beam : 1); ++draw)
        live_.push_back({owner, {}, random.fork(draw)});
    }
  }

  bool is_over() const { return live_.empty(); }

  std::vector<Index> owners() const { return mapped(live_, &Row::owner); }

  Tensor last_tokens() const {
    return tensor(mapped(live_, [&](const Row& row) {
      return row.output.tokens.empty() ? options_.go_id : row.output.tokens.back();
    }));
  }

  // Extends the rows, and returns the row that each new one comes from.
  std::vector<Index> advance(const Tensor& logits) {
    check(logits);
    const Tensor scores = detail::dense(logits);
    const std::vector<Extension> extensions = kernels::with_float(
        scores.dtype(), [&]<class T>() { return chosen<T>(detail::matrix<T>(scores)); });

    std::vector<Row> next;
    std::vector<Index> parents;
    for (const Extension& extension : extensions) {
      Row row = live_[extension.row];
      row.output.log_probability = extension.log_probability;
      row.output.ended = extension.token == options_.end_id;
      if (!row.output.ended) row.output.tokens.push_back(extension.token);
      if (row.output.ended || std::ssize(row.output.tokens) == options_.max_output_length) {
        finished_[row.owner].push_back(scored(std::move(row.output)));
      } else {
        next.push_back(std::move(row));
        parents.push_back(extension.row);
      }
    }
    live_ = std::move(next);
    return parents;
  }

  std::vector<std::vector<Hypothesis>> ranked() && {
    for (std::vector<Hypothesis>& outputs : finished_) {
      if (outputs.empty()) throw Error("search: every token is banned or impossible");
      std::ranges::stable_sort(outputs, std::greater(), &Hypothesis::score);
    }
    return std::move(finished_);
  }

 private:
  struct Row {
    Index owner;
    Hypothesis output;
    Generator random;
  };

  bool samples() const { return options_.temperature > 0; }

  void check(const Tensor& logits) const {
    detail::check_floating("search", logits);
    if (logits.rank() != 2 || logits.size(0) != std::ssize(live_))
      throw Error("search: the logits must be [{}, vocabulary], not {}", live_.size(),
                  logits.shape());
    for (const auto& ids : {options_.prefix, {options_.end_id}}) {
      for (const Index id : ids) {
        if (id < 0 || id >= logits.size(1))
          throw Error("search: token id {} is outside a vocabulary of {}", id, logits.size(1));
      }
    }
  }

  Hypothesis scored(Hypothesis output) const {
    const auto length = static_cast<double>(output.tokens.size() + (output.ended ? 1 : 0));
    output.score = output.log_probability / std::pow((5 + length) / 6, options_.length_penalty);
    return output;
  }

  // Adds the row's extensions to `best`: a heap of at most `most`, with the worst on top. The rows
  // of a beam share one, so that most of a row's tokens cost one comparison however wide it is.
  template <class T>
  void offer(std::vector<Extension>& best, Index most, Index row, std::span<const T> logits,
             const kernels::LogitTotals<T>& totals) const {
    const Hypothesis& output = live_[row].output;
    T threshold = -INFINITY;
    const auto raise_threshold = [&] {
      if (std::ssize(best) < most) return;
      const double gap = best.front().log_probability - output.log_probability + totals.log_total;
      // A little low, for the rounding: the heap has the last word.
      threshold = static_cast<T>(totals.largest + gap -
                                 1e-5 * (1 + std::abs(gap) + std::abs(totals.largest)));
    };
    const auto add = [&](Index token) {
      const Extension next{output.log_probability + totals.log_probability(logits[token]), row,
                           token};
      if (std::ssize(best) == most && best.front() < next) return;
      best.push_back(next);
      std::push_heap(best.begin(), best.end());
      if (std::ssize(best) > most) {
        std::pop_heap(best.begin(), best.end());
        best.pop_back();
      }
      raise_threshold();
    };
    if (output.tokens.size() < options_.prefix.size())
      return add(options_.prefix[output.tokens.size()]);
    raise_threshold();
    for (Index token = 0; token < std::ssize(logits); ++token) {
      if (logits[token] > threshold && std::ranges::count(options_.banned, token) == 0) add(token);
    }
  }

  Extension drawn(const std::vector<Extension>& choices, Generator& random) const {
    const Extension likeliest = *std::min_element(choices.begin(), choices.end());
    const auto weight = [&](const Extension& choice) {
      return std::exp((choice.log_probability - likeliest.log_probability) / options_.temperature);
    };
    double total = 0;
    for (const Extension& choice : choices) total += weight(choice);
    double left = total * random.uniform();
    for (const Extension& choice : choices) {
      if ((left -= weight(choice)) < 0) return choice;
    }
    return likeliest;
  }

  // Each source's best, as many as its beam still has room for.
  template <class T>
  std::vector<Extension> chosen(kernels::Matrix<const T> logits) {
    const auto row_of = [&](Index row) { return std::span(logits.row(row), logits.columns); };
    std::vector<kernels::LogitTotals<T>> totals(logits.rows);
    std::vector<Extension> draws(samples() ? logits.rows : 0, {0, 0, -1});
    kernels::parallel_blocks(
        logits.rows, kernels::items_per_grain(logits.columns), [&](Index begin, Index end) {
          for (Index row = begin; row < end; ++row) {
            totals[row] = kernels::logit_totals(logits.row(row), logits.columns);
            if (std::isnan(totals[row].log_total))
              throw Error("search: the model's scores are not finite");
            if (!samples()) continue;
            std::vector<Extension> choices;
            offer(choices, options_.top_k > 0 ? options_.top_k : logits.columns, row, row_of(row),
                  totals[row]);
            const bool is_forced = live_[row].output.tokens.size() < options_.prefix.size();
            if (!choices.empty())
              draws[row] = is_forced ? choices[0] : drawn(choices, live_[row].random);
          }
        });

    std::vector<Index> starts;
    for (Index row = 0; row <= logits.rows; ++row) {
      if (row == 0 || row == logits.rows || live_[row].owner != live_[row - 1].owner)
        starts.push_back(row);
    }
    std::vector<std::vector<Extension>> by_source(starts.size() - 1);
    kernels::parallel_blocks(
        std::ssize(by_source), kernels::items_per_grain(options_.beam * logits.columns),
        [&](Index begin, Index end) {
          for (Index i = begin; i < end; ++i) {
            const Index room = options_.beam - std::ssize(finished_[live_[starts[i]].owner]);
            for (Index row = starts[i]; row < starts[i + 1]; ++row) {
              if (!samples()) offer(by_source[i], room, row, row_of(row), totals[row]);
              if (samples() && draws[row].token >= 0) by_source[i].push_back(draws[row]);
            }
            std::sort(by_source[i].begin(), by_source[i].end());
          }
        });
    std::vector<Extension> all;
    for (const std::vector<Extension>& own : by_source)
      all.insert(all.end(), own.begin(), own.end());
    return all;
  }

  const SearchOptions& options_;
  std::vector<Row> live_;
  std::vector<std::vector<Hypothesis>> finished_;
};

}  // namespace

std::vector<std::vector<Hypothesis>> search(const NextLogits& next, nn::DecoderState state,
                                            const SearchOptions& options) {
  detail::check_positive("search", "max_output_length", options.max_output_length);
  detail::check_positive("search", "the beam", options.beam);
  detail::check_not_negative("search", "the length penalty", options.length_penalty);
  detail::check_not_negative("search", "the temperature", options.temperature);
  detail::check_not_negative("search", "top_k", static_cast<double>(options.top_k));
  const Tape inference({.record = false});
  Search search(state.size(), options);
  for (state.select(search.owners()); !search.is_over(); ++state.step)
    state.select(search.advance(next(search.last_tokens(), state)));
  return std::move(search).ranked();
}

std::vector<std::vector<Hypothesis>> search(const Seq2Seq& model, const Sequences& sources,
                                            const SearchOptions& options) {
  const Tape inference({.record = false});
  const Encoding encoding = model.encode(sources);
  const Decoder& decoder = model.decoder();
  const auto next = [&](const Tensor& previous, nn::DecoderState& state) {
    return decoder.logits(decoder.step(previous, state).features);
  };
  return search(next, decoder.start(encoding), options);
}

}  // namespace heed::models
