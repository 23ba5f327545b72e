// What the server knows of its model, and the routes that tell it.
#include <heed/core/runtime.h>

#include "cli/server/fields.h"
#include "cli/server/routes.h"

namespace heed::server {
namespace {

bool succeeds(const std::function<void()>& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// With no inputs, a model only checks the options.
std::vector<std::string> options_taken(const models::Model& model) {
  const std::vector<std::pair<std::string, models::AnswerOptions>> all{
      {"top", {.top = 1}},
      {"min_probability", {.min_probability = 0}},
      {"beam", {.beam = 1}},
      {"n_best", {.n_best = 1}},
      {"length_penalty", {.length_penalty = 1}},
      {"max_tokens", {.max_tokens = 1}},
      {"temperature", {.temperature = 1}},
      {"top_k", {.top_k = 1}},
      {"top_p", {.top_p = 1}},
      {"seed", {.temperature = 1}},
      {"prefix", {.prefix = " "}},
      {"chat", {.chat = true}},
      {"stop", {.stop = {" "}}}};
  std::vector<std::string> taken;
  for (const auto& option : all) {
    if (succeeds([&] { model.answer({}, option.second); })) taken.push_back(option.first);
  }
  return taken;
}

// Runs it on an input that it cannot refuse.
void try_out(const models::Model& model, const std::vector<std::string>& options) {
  models::AnswerOptions briefly;
  if (std::ranges::count(options, "max_tokens") > 0) briefly.max_tokens = 1;
  if (model.input_kind() == datasets::RowContent::text_pairs) {
    model.answer_pairs({"a"}, {"a"});
  } else {
    model.answer({model.input_kind() == datasets::RowContent::recordings ? "" : "a"}, briefly);
  }
}

}  // namespace

Served::Served(models::Model its_model, std::string its_name, const Limits& its_limits)
    : model(std::move(its_model)),
      name(std::move(its_name)),
      limits(its_limits),
      options(options_taken(model)),
      takes_pairs(succeeds([&] { model.answer_pairs({""}, {""}); })),
      // Half of the connections stay free, to be told that the queue is full.
      batcher({.batch_inputs = model.inputs_at_once(),
               .queued_inputs = limits.queue,
               .queued_jobs = (limits.connections + 1) / 2,
               .check_model = [this] { try_out(model, options); }}) {
  try_out(model, options);
}

Reply health(Call& /*call*/) { return {200, R"({"status":"ok"})"}; }

Reply info(Call& call) {
  const Served& served = call.served;
  const Limits& limits = served.limits;
  const datasets::RowContent kind = served.model.input_kind();
  const BatcherCounts counts = served.batcher.counts();
  const Json facts{{"name", served.name},
                   {"model", served.model.model()},
                   {"task", served.model.task()},
                   {"int8", served.model.is_quantized()},
                   {"version", runtime_info().version},
                   {"input", kind == datasets::RowContent::recordings   ? "audio"
                             : kind == datasets::RowContent::text_pairs ? "pairs"
                                                                        : "texts"},
                   {"takes_pairs", served.takes_pairs},
                   {"options", served.options},
                   {"limits",
                    {{"body_bytes", limits.body_bytes},
                     {"texts", limits.texts},
                     {"text_bytes", limits.text_bytes},
                     {"tokens", limits.tokens},
                     {"queue", limits.queue},
                     {"connections", limits.connections},
                     {"seconds", limits.seconds}}},
                   {"waiting", counts.waiting},
                   {"answered", counts.answered},
                   {"batches", counts.batches}};
  return {200, facts.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace heed::server
