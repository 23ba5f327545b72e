// How `fit` weights batches that it is not given a count for. These hold for any number of ranks.
#include "tests/support/numbers.h"

namespace {

// Sentences of tokens that are their own classes, in batches. A rank's share is every count-th.
class Sentences {
 public:
  using Batch = std::vector<Ids>;
  explicit Sentences(std::vector<Batch> batches) : whole_(std::move(batches)) { shard(0, 1); }

  void shard(Index rank, Index count) {
    shares_.clear();
    for (const Batch& batch : whole_) {
      Batch share;
      for (Index i = rank; i < std::ssize(batch); i += count) share.push_back(batch[i]);
      shares_.push_back(sequences(share));
    }
  }
  auto begin() const { return shares_.begin(); }
  auto end() const { return shares_.end(); }

 private:
  std::vector<Batch> whole_;
  std::vector<Sequences> shares_;
};

const Ids one_token{0}, nine_tokens{1, 1, 2, 1, 1, 1, 0, 1, 1}, three_tokens{2, 2, 1};

struct Tagger {
  using Loss = Tensor (*)(const Tagger&, const Sequences&);

  Sequences logits(const Sequences& tokens) const { return embed(tokens); }
  Tensor losses(const Sequences& tokens) const {
    return cross_entropy(logits(tokens), tokens, {.reduction = Reduction::none});
  }
  optim::History fit(Loss loss, Sentences batches, Index accumulate) {
    const auto of_batch = [&](const Sequences& tokens) {
      return tokens.size() > 0 ? optim::BatchResult{loss(*this, tokens)}
                               : optim::BatchResult{zeros({}), 0};
    };
    return optim::fit(parameters, sgd, batches, batches, of_batch, {.accumulate = accumulate});
  }

  nn::Parameters parameters{{.dtype = DType::f64}};
  nn::Embedding embed{parameters.root(), 3, 3};
  optim::SGD sgd{parameters.all(), {.lr = 1}};
};

#define LOSS(...) [](const Tagger& m, const Sequences& t) -> Tensor { return __VA_ARGS__; }

Tensor token_mask(const Sequences& tokens) { return cast(ne(tokens.values(), 2), DType::f64); }

const std::vector<Tagger::Loss> usual_losses{
    LOSS(cross_entropy(m.logits(t), t)),
    LOSS(cross_entropy(m.logits(t).padded(), t.padded(-100))),
    LOSS(cross_entropy(m.logits(t), t,
                       {.class_weights = arange(1, 4, 1, DType::f64), .ignore_index = 0})),
    LOSS(mse_loss(m.logits(t), 0 * m.logits(t))),
    LOSS(mean(m.losses(t))),
    LOSS(-mean(mean(m.logits(t).values(), 0))),
    LOSS(-sum(m.losses(t)) / t.values().numel()),
    LOSS(sum(m.losses(t)) / std::log(2.) / t.values().numel() / 4),
    LOSS((sum(m.losses(t)) / 2 + sum(abs(m.logits(t).values()))) / t.values().numel()),
    LOSS(sum(m.losses(t) * token_mask(t)) / sum(token_mask(t))),
    LOSS(mean(m.losses(t) * token_mask(t)) / mean(token_mask(t))),
    LOSS(mean(mean(t.with_values(m.losses(t))))),  // A mean over sentences after all.
    LOSS(0.5 * cross_entropy(m.logits(t), t) + mean(abs(m.logits(t).values())) / 3 + 1),
    LOSS(mean(pow(m.embed.weight(), 2)) + cross_entropy(m.logits(t), t) +
         sum(abs(m.embed.weight()))),
};

}  // namespace

TEST_CASE("A mean over tokens gives the full batch's step and loss, with no count given",
          "[ranks]") {
  const Sequences all = sequences<Index>({one_token, nine_tokens, three_tokens});
  for (std::size_t i = 0; i < usual_losses.size(); ++i) {
    CAPTURE(i);
    Tagger whole, parts;
    Tape tape;
    const Tensor first_loss = usual_losses[i](whole, all);
    tape.backward(first_loss);
    whole.sgd.step();

    const optim::EpochReport epoch =
        parts.fit(usual_losses[i], Sentences({{one_token}, {nine_tokens, three_tokens}}), 2)
            .epochs[0];
    CHECK(difference(parts.embed.weight(), whole.embed.weight()) < 1e-12);
    CHECK(epoch.train.at("loss") == Approx(first_loss.item<double>()));
    CHECK(epoch.validation.at("loss") == Approx(usual_losses[i](whole, all).item<double>()));
  }
}

TEST_CASE("Batches that no weights can join are refused", "[ranks]") {
  const Sentences apart({{one_token}, {nine_tokens}}), together({{one_token, nine_tokens}});
  const Tagger::Loss two_counts = LOSS(cross_entropy(m.logits(t), t) + mean(last(m.logits(t))));
  const Tagger::Loss summed = LOSS(cross_entropy(m.logits(t), t, {.reduction = Reduction::sum}));
  CHECK_ERROR(Tagger().fit(two_counts, apart, 2), "means over different counts");
  CHECK_ERROR(Tagger().fit(summed, apart, 2), "use Reduction::mean");
  for (const Tagger::Loss loss : {two_counts, summed})
    CHECK_THAT(error_of([&] { Tagger().fit(loss, together, 1); }),
               mentions(optim::rank_count() > 1 ? "ranks" : "no heed::Error"));
}

#undef LOSS

TEST_CASE("Buffers that the forward pass updates end as one process's would", "[ranks]") {
  Tagger model;
  Tensor average = model.parameters.root().buffer("average", zeros({}));
  Tensor passes = model.parameters.root().buffer("passes", tensor<Index>(0));
  bool counts_tokens = false;
  const auto loss = [&](const Sequences& tokens) {
    if (tokens.size() == 0) return optim::BatchResult{zeros({}), 0};
    average.assign(0.5 * average + 0.5 * mean(cast(tokens.values(), DType::f64)));
    passes.assign(passes + (counts_tokens ? tokens.values().numel() : 1));
    return optim::BatchResult{mean(model.losses(tokens))};
  };
  Sentences batches({{one_token, nine_tokens}, {three_tokens}});
  optim::fit(model.parameters, model.sgd, batches, loss);
  CHECK(average.item<double>() == Approx(0.25 * 0.9 + 0.5 * 5 / 3));
  CHECK(passes.item<int>() == 2);

  counts_tokens = true;
  if (optim::rank_count() > 1)
    CHECK_ERROR(optim::fit(model.parameters, model.sgd, batches, loss), "the buffer 'passes'");
}
