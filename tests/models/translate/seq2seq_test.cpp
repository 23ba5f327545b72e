// What must hold for every encoder with every decoder.
#include "models/src/translate/architecture.h"
#include "tests/models/internals.h"
#include "tests/support/numbers.h"

namespace {

// A tiny network in f64, with random weights.
struct TinyNetwork {
  TinyNetwork(const std::string& name, const models::Settings& settings)
      : listens(name == "las"), model(built(name, settings)) {
    for (const auto& [key, weights] : parameters.all())
      Tensor(weights).assign(randn(weights.shape(), DType::f64, random) / 2);
    const Tensor tokens = listens ? randn({9, 40}, DType::f64, random) / 4
                                  : tensor<Index>({3, 4, 1, 4, 4, 3, 2, 1, 1});
    sources = {tokens, {3, 0, 5, 1}};
  }

  models::Seq2Seq built(const std::string& name, models::Settings settings) {
    settings.insert({{"embedding", "2"}, {"dropout", "0"}, {"max_length", "5"}});
    if (name == "transformer-seq2seq")
      settings.insert({{"layers", "2"}, {"encoder_layers", "1"}, {"encoder", "transformer"}});
    const bool attends = settings.contains("encoder") && settings.at("encoder") == "transformer";
    if (attends || name == "transformer-seq2seq")
      settings.insert({{"heads", "1"}, {"feed_forward", "3"}});
    if (!attends || name != "transformer-seq2seq") settings.emplace("hidden", "2");
    return architecture_with<models::Seq2SeqArchitecture>(name, settings)
        ->build(parameters.root(), 5, 5);
  }

  Tensor at(const std::string& name) const { return parameters.at("decoder." + name); }
  Tensor through(const std::string& name, const Tensor& x) {
    return linear(x, at(name + ".weight"), (parameters.root() / "decoder").find(name + ".bias"));
  }
  // One of the decoder's cells, by PyTorch's equations in a cell of its own.
  template <class Cell>
  Cell cell(Index layer) {
    const nn::Scope copy = parameters.root() / "copy" / layer;
    const std::string prefix = fmt::format("cells.{}.", layer);
    for (const char* name : {"weight_ih", "weight_hh", "bias_ih", "bias_hh"})
      copy.tie(name, at(prefix + name));
    return {copy, at(prefix + "weight_ih").size(1), 2};
  }

  bool listens;
  Generator random;
  nn::Parameters parameters{{.dtype = DType::f64}};
  models::Seq2Seq model;
  Sequences sources;
  const Sequences targets = sequences<Index>({{4, 3}, {3}, {}, {2, 4, 4}});
};

const std::vector<std::pair<std::string, models::Settings>> pairings{
    {"bahdanau", {}},
    {"bahdanau",
     {{"encoder", "transformer"},
      {"embedding", "4"},
      {"attention_decay", "coverage"},
      {"first_state", "forward"},
      {"tie", "embeddings,output"}}},
    {"bahdanau",
     {{"encoder", "listener"},
      {"encoder_layers", "2"},
      {"score", "location-aware"},
      {"forward", "on"},
      {"first_state", "zeros"}}},
    {"bahdanau",
     {{"directions", "1"},
      {"tie", "recurrent"},
      {"layers", "2"},
      {"score", "gated"},
      {"gated_score", "scaled-dot"}}},
    {"luong", {}},
    {"luong",
     {{"directions", "1"},
      {"input_feeding", "off"},
      {"tie", "recurrent"},
      {"score", "location"},
      {"locality", "local-m"},
      {"window", "1"}}},
    {"luong",
     {{"encoder", "transformer"},
      {"embedding", "4"},
      {"encoder_layers", "1"},
      {"locality", "local-p"},
      {"attention_decay", "temporal"}}},
    {"las", {{"score", "dot"}}},
    {"las",
     {{"score", "general"},
      {"encoder", "transformer"},
      {"embedding", "4"},
      {"encoder_layers", "1"},
      {"layers", "1"}}},
    {"transformer-seq2seq", {{"embedding", "4"}, {"heads", "2"}}},
    {"transformer-seq2seq",
     {{"embedding", "4"}, {"encoder", "lstm"}, {"norm", "post"}, {"layers", "1"}, {"tie", "none"}}},
};

// The context for the state s [1, width], by a dot score.
Tensor dot_context(const Tensor& s, const Tensor& h) { return matmul(softmax(linear(s, h), 1), h); }

// `step(y)` must give the logits that the network does, along the first target.
void check_order(const TinyNetwork& network, const std::function<Tensor(const Tensor& y)>& step) {
  const Tensor logits = network.model.loss(network.sources, network.targets).logits[0];
  Index position = 0;
  for (const Index previous : {0, 4, 3})
    CHECK(difference(step(unsqueeze(network.at("embed.weight")[previous], 0) * std::sqrt(2))[0],
                     logits[position++]) < 1e-12);
}

}  // namespace

TEST_CASE("Every pairing passes a gradient check, and treats a pair alone as in a batch") {
  for (const auto& pairing : pairings) {
    CAPTURE(pairing.first, pairing.second);
    const TinyNetwork network(pairing.first, pairing.second);
    const models::Seq2Seq& model = network.model;
    CHECK_GRADIENTS(
        [&] { return model.loss(network.sources, network.targets, {.label_smoothing = 0.1}).loss; },
        network.parameters.all());
    const auto leaves = tensors_of(network.parameters.all());
    const auto together =
        models::search(model, network.sources, {.max_output_length = 4, .beam = 3});
    for (Index i = 0; i < 4; ++i) {
      const Sequences source = pack({network.sources[i]}), target = pack({network.targets[i]});
      check_agree(
          result_and_gradients(
              [&] { return model.loss(network.sources, network.targets).logits[i]; }, leaves),
          result_and_gradients([&] { return model.loss(source, target).logits[0]; }, leaves),
          1e-10);

      // The search's steps, with their reordered states and caches, must equal a whole pass.
      const auto alone = models::search(model, source, {.max_output_length = 4, .beam = 3})[0];
      for (std::size_t k = 0; k < 3; ++k) {
        CHECK(alone[k].tokens == together[i][k].tokens);
        CHECK(alone[k].score == Approx(together[i][k].score));
        const models::Seq2SeqLoss whole = model.loss(source, sequences<Index>({alone[k].tokens}));
        const Tensor losses =
            cross_entropy(whole.logits, whole.expected, {.reduction = Reduction::none});
        CHECK(-sum(slice(losses, 0, 0, 4)).item<double>() ==
              Approx(together[i][k].log_probability));
      }
    }
  }
}

TEST_CASE("Bahdanau's decoder attends first, from each of its first states") {
  for (const std::string first : {"backward", "backward-linear", "forward", "zeros"}) {
    CAPTURE(first);
    TinyNetwork network("bahdanau", {{"score", "dot"}, {"first_state", first}});
    const auto gru = network.cell<nn::GRUCell>(0);
    const Tensor h = network.model.encode(network.sources).memory[0];
    Tensor s = zeros({1, 2}, DType::f64);
    if (first != "zeros")
      s = network.through("start", reshape(first == "forward" ? h[-1][0] : h[0][1], {1, 1}));
    if (first != "backward-linear") s = tanh(s);
    check_order(network, [&](const Tensor& y) {
      const Tensor c = dot_context(s, h);
      s = gru(cat({y, c}, 1), s);
      return network.through(
          "out", max(reshape(network.through("readout", cat({s, y, c}, 1)), {1, 2, 2}), 1));
    });
  }
}

TEST_CASE("Luong's decoder attends last, and feeds on its output") {
  for (const std::string feeding : {"on", "off"}) {
    TinyNetwork network("luong", {{"score", "dot"}, {"input_feeding", feeding}});
    const auto lower = network.cell<nn::LSTMCell>(0), upper = network.cell<nn::LSTMCell>(1);
    const models::Encoding encoding = network.model.encode(pack({network.sources[0]}));
    const Tensor h = encoding.memory[0];
    CHECK(values(encoding.hidden[1]) == values(stack({h[-1][0], h[0][1]})));
    nn::LSTMState below{encoding.hidden[0], encoding.cell[0]},
        above{encoding.hidden[1], encoding.cell[1]};
    Tensor o = zeros({1, 2}, DType::f64);
    check_order(network, [&](const Tensor& y) {
      below = lower(feeding == "on" ? cat({y, o}, 1) : y, below);
      above = upper(below.hidden, above);
      o = tanh(network.through("mix", cat({dot_context(above.hidden, h), above.hidden}, 1)));
      return network.through("out", o);
    });
  }
}

TEST_CASE("The speller attends last, and feeds on its context") {
  TinyNetwork network("las", {{"score", "dot"}, {"encoder_layers", "2"}});
  const auto lower = network.cell<nn::LSTMCell>(0), upper = network.cell<nn::LSTMCell>(1);
  const Sequences memory = network.model.encode(network.sources).memory;
  CHECK(memory.lengths() == Ids{2, 0, 3, 1});
  nn::LSTMState below, above;
  Tensor c = zeros({1, 2}, DType::f64);
  check_order(network, [&](const Tensor& y) {
    below = lower(cat({y, c}, 1), below);
    above = upper(below.hidden, above);
    c = dot_context(above.hidden, memory[0]);
    return network.through("out", tanh(network.through("readout", cat({above.hidden, c}, 1))));
  });
}

TEST_CASE("Scheduled sampling changes only later inputs, and only in training") {
  for (const char* name : {"luong", "transformer-seq2seq"}) {
    const TinyNetwork network(name, {{"embedding", "4"}});
    const auto logits = [&](double scheduled_sampling) {
      manual_seed(1);
      return network.model
          .loss(network.sources, network.targets, {.scheduled_sampling = scheduled_sampling})
          .logits;
    };
    CHECK(values(logits(1).values()) == values(logits(0).values()));
    const Tape training;
    CHECK(difference(first(logits(1)), first(logits(0))) < 1e-12);
    CHECK(difference(logits(1).values(), logits(0).values()) > 1e-3);
    CHECK(difference(logits(1e-12).values(), logits(0).values()) < 1e-12);
  }
}

TEST_CASE("Tied weights are one tensor") {
  const TinyNetwork network("luong", {{"directions", "1"}, {"tie", "embeddings,output,recurrent"}});
  const NamedTensors all = network.parameters.all();
  for (const char* name : {"embed.weight", "out.weight", "cells.0.weight_hh", "cells.1.weight_ih"})
    CHECK_FALSE(all.contains(std::string("decoder.") + name));
  CHECK(all.contains("decoder.cells.0.weight_ih"));  // Input feeding makes it wider.
  CHECK(values(network.at("out.weight")) == values(all.at("embed.weight")));
}

TEST_CASE("Pairings that cannot work are refused by name") {
  const auto refusal = [](const char* model, const models::Settings& settings) {
    return error_of([&] { models::check_training({model, settings}); });
  };
  CHECK_THAT(refusal("luong", {{"attention_decay", "coverage"}}),
             mentions("attention_decay=coverage needs an additive"));
  CHECK_THAT(refusal("bahdanau", {{"forward", "on"}, {"locality", "local-p"}}),
             mentions("forward=on needs locality=global"));
  CHECK_THAT(refusal("luong", {{"encoder", "transformer"}, {"score", "dot"}}),
             mentions("not 256 and 128"));
  CHECK_THAT(refusal("luong", {{"tie", "output"}}),
             mentions("needs hidden and embedding to be equal"));
  CHECK_THAT(refusal("luong", {{"tie", "recurrent"}}), mentions("needs directions=1"));
  CHECK_THAT(refusal("luong", {{"tie", "recurrent"}, {"directions", "1"}, {"encoder", "gru"}}),
             mentions("an encoder with LSTMs"));
  CHECK_THAT(refusal("luong", {{"heads", "8"}}),
             mentions("heads has no effect on luong without encoder=transformer"));
  CHECK_THAT(refusal("las", {{"tie", "embeddings"}}), mentions("speech has no source tokens"));
  CHECK_THAT(refusal("bahdanau", {{"hidden", "5"}}), mentions("an even width, not 5"));
  CHECK_THAT(refusal("transformer-seq2seq", {{"heads", "3"}}),
             mentions("heads=3 does not divide embedding=128"));
}
