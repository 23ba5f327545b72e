#include "tests/support/numbers.h"

namespace {

using TensorNames = std::vector<std::string>;

struct BodyAndHead {
  BodyAndHead(const char* body_name, Index classes, std::uint64_t seed)
      : parameters({.seed = seed}),
        body(parameters.root() / body_name / "dense", 3, 4),
        head(parameters.root() / "head", 4, classes) {}

  Values all_values() const { return values(joined(tensors_of(parameters.state()))); }

  nn::Parameters parameters;
  nn::Linear body, head;
};

}  // namespace

TEST_CASE("A file's prefix loads into a model's") {
  const ScratchFolder folder;
  BodyAndHead source("bert", 2, 1), model("encoder", 2, 2);
  source.parameters.save(folder / "weights");
  const Values head = values(model.head.weight());
  const auto [missing, unexpected, mismatched] =
      model.parameters.load(folder / "weights", {.from = "bert", .into = "encoder"});
  CHECK(values(model.body.weight()) == values(source.body.weight()));
  CHECK(values(model.head.weight()) == head);
  CHECK(missing == TensorNames{"head.bias", "head.weight"});
  CHECK(unexpected == missing);
  CHECK(mismatched.empty());

  // The whole of a file into a scope, a scope as the whole of a model, and one tensor.
  model.parameters.load_state({{"weight", ones({2, 4})}, {"bias", ones({2})}}, {.into = "head"});
  CHECK(values(model.head.bias()) == Values{1, 1});
  nn::Parameters alone;
  const nn::Linear dense(alone.root(), 3, 4);
  alone.load(folder / "weights", {.from = "bert.dense"});
  CHECK(values(dense.bias()) == values(source.body.bias()));
  model.parameters.load(folder / "weights", {.from = "head.bias", .into = "head.bias"});
  CHECK(values(model.head.bias()) == values(source.head.bias()));
}

TEST_CASE("Loading renames, and skips what is renamed to nothing") {
  BodyAndHead source("bert", 2, 1), model("encoder", 2, 2);
  NamedTensors state = source.parameters.state();
  state["position_ids"] = arange(3);
  const auto rename = [](const std::string& name) {
    return name == "position_ids"     ? ""
           : name.starts_with("bert") ? "encoder" + name.substr(4)
                                      : name;
  };
  const nn::LoadReport report = model.parameters.load_state(state, {.rename = rename});
  CHECK(model.all_values() == source.all_values());
  CHECK(report.missing.empty());
  CHECK(report.unexpected == TensorNames{"position_ids"});
}

TEST_CASE("A load leaves out only what it is allowed to") {
  BodyAndHead source("encoder", 2, 1), model("encoder", 5, 2);
  NamedTensors state = source.parameters.state();
  state["pooler.bias"] = state.extract("encoder.dense.bias").mapped();
  const Values before = model.all_values();
  nn::Parameters& parameters = model.parameters;
  CHECK_ERROR(parameters.load_state(state, {.strict = false}),
              "head.bias is f32 [2] instead of f32 [5]");
  CHECK_ERROR(parameters.load_state(state, {.ignore_mismatched_sizes = true}),
              "missing: encoder.dense.bias; extra: pooler.bias");
  CHECK_ERROR(parameters.load_state(state, {.from = "encoder", .into = "encoder"}),
              "missing: encoder.dense.bias");
  CHECK_ERROR(parameters.load_state(state, {.from = "enc"}),
              "none of its 4 tensors is under 'enc'");
  CHECK_ERROR(parameters.load_state(state, {.from = "encoder", .strict = false}),
              "matches one here");
  CHECK_ERROR(parameters.load_state(state, {.into = "body"}),
              "no parameter is named or under 'body'");
  CHECK_ERROR(parameters.load_state(state, {.rename = [](const auto&) { return "head.bias"; }}),
              "their values differ");
  CHECK(model.all_values() == before);

  const auto [missing, unexpected, mismatched] =
      parameters.load_state(state, {.strict = false, .ignore_mismatched_sizes = true});
  CHECK(values(model.body.weight()) == values(source.body.weight()));
  CHECK(missing == TensorNames{"encoder.dense.bias", "head.bias", "head.weight"});
  CHECK(unexpected == TensorNames{"head.bias", "head.weight", "pooler.bias"});
  CHECK(mismatched == TensorNames{"head.bias", "head.weight"});
}

TEST_CASE("A prefix finds a tied tensor that is stored under another name") {
  const ScratchFolder folder;
  nn::Parameters source, target;
  const nn::Embedding embed(source.root() / "embed", 4, 3);
  const nn::Linear out((source.root() / "out").tie("weight", embed.weight()), 3, 4);
  source.save(folder / "weights");
  const nn::Linear head(target.root() / "head", 3, 4);
  CHECK(target.load(folder / "weights", {.from = "out", .into = "head"}).unexpected.empty());
  CHECK(values(head.weight()) == values(embed.weight()));
}
