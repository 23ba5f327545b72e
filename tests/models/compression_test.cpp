#include "models/src/text/compress/pruning.h"
#include "tests/models/variants.h"

namespace {

Index elements_of(const models::TextClassifier& classifier) {
  Index count = 0;
  for (const auto& [name, weights] : classifier.parameters().state()) count += weights.numel();
  return count;
}

}  // namespace

TEST_CASE("Pruning removes the units that do nothing, and then the network computes the same") {
  for (const Variant& variant : variants) {
    CAPTURE(variant.model, variant.heads);
    const ScratchFolder folder;
    models::TextClassifier::train(verdicts(), {}, options_for(variant, {{"epochs", "1"}}))
        .save(folder.path());
    const auto loaded = models::Model::load(folder.path());
    const models::TextModel& model = models::TextModel::of(loaded);
    const NamedTensors weights = model.parameters.state();
    Generator random;
    for (const auto& [name, values] : weights)
      Tensor(values).assign(0.1 + randn(values.shape(), DType::f32, random) / 2);

    const auto architecture = [&] {
      return models::as<models::TextArchitecture>(model.architecture().clone());
    };
    models::PruningPlan plan{0.5};
    architecture()->prune(plan);
    for (const models::UnitGroup& group : plan.groups) {
      Ids units = ids(arange(group.count));
      random.shuffle(units);
      for (const Index unit : std::span(units).subspan(group.kept)) {
        for (const models::UnitPlace& place : group.places) {
          if (!weights.contains(place.tensor)) continue;
          const Index first = place.first + unit * place.span;
          Tensor owned = slice(weights.at(place.tensor), place.axis, first, first + place.span);
          owned.assign(zeros_like(owned));
        }
      }
    }
    const auto pruned = models::without_weakest_units(model, architecture(), 0.5, verdicts(), 0);
    CHECK(pruned->parameters.count() < model.parameters.count());
    const datasets::Documents texts =
        models::ids_of({model.read("I saw it. It was great."), model.read("so awful")});
    const auto logits = [&](const models::TextNetwork& network) {
      return network
          .classify(texts.with_values(network.embed(texts.sentences).values()),
                    models::Attention::skip)
          .logits;
    };
    CHECK(difference(logits(*pruned->network), logits(*model.network)) < 1e-5);
  }
}

TEST_CASE("Every classifier's pruned int8 copy is smaller, still right, and reloads") {
  for (const Variant& variant : variants) {
    CAPTURE(variant.model, variant.heads);
    const auto whole = models::TextClassifier::train(verdicts(), {}, options_for(variant));
    const Values before = whole.predict("so great").probabilities;
    const auto small = whole.pruned(0.4, verdicts(), {}, {{{"epochs", "8"}}}).quantized();
    const ScratchFolder folder;
    small.save(folder.path());
    const auto loaded = models::TextClassifier::load(folder.path());
    CHECK(loaded.is_quantized());
    CHECK(elements_of(loaded) < elements_of(whole));
    CHECK(loaded.evaluate(verdicts()).accuracy == 1);
    CHECK(loaded.predict("so great").probability == Approx(small.predict("so great").probability));
    CHECK(whole.predict("so great").probabilities == before);
  }
}

TEST_CASE("Pruning refuses what it cannot do") {
  const auto cnn = models::TextClassifier::train(verdicts(), {}, options_for(variant_of("cnn")));
  CHECK_ERROR(cnn.pruned(1, verdicts(), {}), "above 0 and below 1");
  CHECK_ERROR(cnn.pruned(0.01, verdicts(), {}), "would remove no unit");
  CHECK_ERROR(cnn.pruned(0.5, {{"a"}, {0}, {"meh"}}, {}), "the label 'meh'");
  CHECK_ERROR(cnn.pruned(0.5, verdicts(), {}, {{{"filters", "2"}}}), "filters cannot change");
}
