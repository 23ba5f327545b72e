// POST /predict and POST /explain: the commands of those names, with their flags as fields.
#include <heed/models/html.h>
#include <heed/models/language_model.h>

#include <atomic>
#include <limits>

#include "cli/server/base64.h"
#include "cli/server/fields.h"
#include "cli/server/recording.h"
#include "cli/server/routes.h"

namespace heed::server {
namespace {

using datasets::RowContent;

// Requests that agree in these share batches. Their seeds may differ.
const std::set<std::string> option_fields{"top",    "min_probability", "beam",  "n_best",
                                          "prefix", "length_penalty",  "top_k", "temperature",
                                          "top_p",  "max_tokens",      "chat",  "stop"};

std::set<std::string> options_and(std::set<std::string> names) {
  names.insert(option_fields.begin(), option_fields.end());
  names.insert("seed");
  return names;
}

// Whether the model takes them is for the model to say.
models::AnswerOptions read_options(const Fields& fields, const Limits& limits) {
  constexpr Index any = std::numeric_limits<Index>::max();
  for (const char* name : {"temperature", "top_k"}) {
    if (fields.has(name) && fields.has("beam")) throw Refusal(400, "`{}` excludes `beam`", name);
  }
  auto stop = fields.texts("stop", Limits::stop_bytes).value_or(std::vector<std::string>());
  if (std::ssize(stop) > Limits::stops)
    throw Refusal(400, "`stop` takes at most {} strings", Limits::stops);
  return {.top = fields.whole_number("top", 1, any),
          .beam = fields.whole_number("beam", 1, Limits::beam),
          .n_best = fields.whole_number("n_best", 1, Limits::beam),
          .top_k = fields.whole_number("top_k", 0, any),
          .length_penalty = fields.number("length_penalty", 0, 100),
          .temperature = fields.number("temperature", 0, 1000),
          .prefix = fields.text("prefix", Limits::prefix_bytes).value_or(""),
          .seed = static_cast<std::uint64_t>(fields.whole_number("seed", 0, any).value_or(0)),
          .min_probability = fields.number("min_probability", 0, 1),
          .max_tokens = fields.whole_number("max_tokens", 0, limits.tokens),
          .top_p = fields.number("top_p", 0, 1),
          .chat = fields.flag("chat"),
          .stop = std::move(stop)};
}

// A route's names for its texts and their second texts, and the most bytes in one.
struct TextFields {
  const char *texts, *pairs;
  Index most_bytes;
};

struct Question {
  std::vector<Input> inputs;
  std::string field;
  bool are_pairs = false, are_recordings = false;
};

Question read_recordings(const Fields& fields, const TextFields& names, const Limits& limits) {
  const auto recordings = fields.texts("audio", limits.body_bytes);
  if (!recordings || fields.has(names.texts) || fields.has(names.pairs)) {
    throw Refusal(400,
                  "this model takes no texts or paths, but `audio`: sound files' bytes, in base64");
  }
  Question question{.inputs = {}, .field = "audio", .are_recordings = true};
  for (const std::string& recording : *recordings) {
    std::optional<std::string> bytes = from_base64(recording);
    if (!bytes) throw Refusal(400, "`audio`[{}] is not base64", question.inputs.size());
    question.inputs.push_back({std::move(*bytes)});
  }
  return question;
}

// As on the command line, a lone text or second text goes with each of the others.
std::vector<Input> paired(const std::vector<std::string>& texts,
                          const std::vector<std::string>& pairs, Index most_bytes) {
  const std::size_t count = texts.size() == 1 ? pairs.size() : texts.size();
  if (pairs.size() != count && pairs.size() != 1) {
    throw Refusal(400,
                  "there are {} texts and {} second texts; give as many of each, or one of either",
                  texts.size(), pairs.size());
  }
  std::vector<Input> inputs;
  Index bytes = 0;
  for (std::size_t i = 0; i < count; ++i) {
    inputs.push_back({texts[i % texts.size()], pairs[i % pairs.size()]});
    bytes += std::ssize(inputs[i].text) + std::ssize(inputs[i].pair);
    if (bytes > most_bytes)
      throw Refusal(413, "the pairs have over {} bytes in all, which is the limit", most_bytes);
  }
  return inputs;
}

Question read_question(const Fields& fields, const TextFields& names, const Served& served) {
  const RowContent kind = served.model.input_kind();
  if (kind == RowContent::recordings) return read_recordings(fields, names, served.limits);
  if (fields.has("audio")) throw Refusal(400, "this model takes `{}`, and no `audio`", names.texts);
  auto texts = fields.texts(names.texts, names.most_bytes);
  const auto pairs = fields.texts(names.pairs, names.most_bytes);
  if (!texts) throw Refusal(400, "the body lacks `{}`", names.texts);
  if (pairs && !served.takes_pairs)
    throw Refusal(400, "this model takes single texts, and no `{}`", names.pairs);
  if (pairs) return {paired(*texts, *pairs, served.limits.body_bytes), names.texts, true};
  if (kind == RowContent::text_pairs)
    throw Refusal(400, "this model takes pairs of texts; give the second in `{}`", names.pairs);
  Question question{{}, names.texts};
  for (std::string& text : *texts) question.inputs.push_back({std::move(text)});
  return question;
}

struct Predicting {
  std::vector<Output> operator()(const Batch& batch) const {
    std::vector<Output> outputs;
    for (models::Answer& answer : answers(batch))
      outputs.push_back({std::move(answer.json), std::move(answer.caveats)});
    return outputs;
  }

  std::vector<models::Answer> answers(const Batch& batch) const {
    if (are_pairs)
      return model.answer_pairs(texts_of(batch), texts_of(batch, &Input::pair), options);
    if (are_recordings) {
      std::vector<models::Answer> all;
      for (const Input* input : batch) {
        with_recording(input->text, [&](const std::string& path) {
          all.push_back(answer_together(model, {path}, {input->draws}, options)[0]);
        });
      }
      return all;
    }
    std::vector<models::Draws> draws;
    for (const Input* input : batch) draws.push_back(input->draws);
    return answer_together(model, texts_of(batch), draws, options);
  }

  models::Model model;
  models::AnswerOptions options;
  bool are_pairs, are_recordings;
};

struct Explaining {
  std::vector<Output> operator()(const Batch& batch) const {
    std::vector<Output> outputs;
    for (const Input* input : batch) {
      const models::ExplainedAnswer answer = explained(*input);
      std::string json =
          fmt::format(R"({{"explanation":{},"notes":{})", answer.json,
                      Json(answer.notes).dump(-1, ' ', false, Json::error_handler_t::replace));
      if (as_html) json += R"(,"html":)" + json_string(html_document(answer.page));
      outputs.push_back({json + "}"});
    }
    return outputs;
  }

  models::ExplainedAnswer explained(const Input& input) const {
    if (are_pairs) return model.explain_pair(input.text, input.pair, options);
    if (!are_recordings) return model.explain_answer(input.text, options);
    models::ExplainedAnswer answer;
    with_recording(input.text,
                   [&](const std::string& path) { answer = model.explain_answer(path, options); });
    return answer;
  }

  models::Model model;
  models::AnswerOptions options;
  bool are_pairs, are_recordings, as_html;
};

}  // namespace

Reply predict(Call& call) {
  static const std::set<std::string> known = options_and({"texts", "pairs", "audio"});
  Served& served = call.served;
  const Limits& limits = served.limits;
  Job job;
  {
    const Fields fields(std::exchange(call.body, {}), known, limits.texts);
    Question question = read_question(fields, {"texts", "pairs", limits.text_bytes}, served);
    models::AnswerOptions options = read_options(fields, limits);
    if (!options.max_tokens && std::ranges::count(served.options, "max_tokens") > 0)
      options.max_tokens = std::min(limits.tokens, models::GenerateOptions().max_tokens);
    for (Index i = 0; i < std::ssize(question.inputs); ++i)
      question.inputs[i].draws = {options.seed, i};
    job = {(question.are_pairs ? "pairs" : "predict") + fields.fingerprint(option_fields),
           Predicting{served.model, options, question.are_pairs, question.are_recordings},
           std::move(question.inputs), question.field};
    // So that a fault in the options is not blamed on a text, and does not wait in the queue.
    question.are_pairs ? served.model.answer_pairs({}, {}, options)
                       : served.model.answer({}, options);
  }
  const std::vector<Output> outputs = served.batcher.run(std::move(job), call.is_wanted);
  std::string body = R"({"predictions":[)";
  for (const Output& output : outputs)
    body.append(&output == outputs.data() ? "" : ",") += output.json;
  return {200, std::move(body) + "]" + warnings_field(outputs) + "}"};
}

Reply explain(Call& call) {
  static const std::set<std::string> known = options_and({"text", "pair", "audio", "html"});
  static std::atomic<Index> explanations = 0;
  Served& served = call.served;
  const Fields fields(std::exchange(call.body, {}), known, served.limits.texts);
  const Index most_bytes = std::min(served.limits.text_bytes, Limits::explained_bytes);
  Question question = read_question(fields, {"text", "pair", most_bytes}, served);
  if (question.inputs.size() != 1) throw Refusal(400, "an explanation is of one input");
  const Explaining work{served.model, read_options(fields, served.limits), question.are_pairs,
                        question.are_recordings, fields.flag("html")};
  // Each is a kind of its own: it is slow, and gains nothing from a batch.
  Job job{fmt::format("explain {}", ++explanations), work, std::move(question.inputs),
          question.field};
  return {200, std::move(served.batcher.run(std::move(job), call.is_wanted)[0].json)};
}

std::string warnings_field(const std::vector<Output>& outputs) {
  std::string all;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    for (const models::Caveat& caveat : outputs[i].caveats) {
      all += fmt::format(R"({}{{"index":{},"message":{}}})", all.empty() ? "" : ",", i,
                         json_string("the input " + caveat.of_one));
    }
  }
  return all.empty() ? all : R"(,"warnings":[)" + all + "]";
}

std::vector<std::string> texts_of(const Batch& batch, std::string Input::*field) {
  std::vector<std::string> texts;
  texts.reserve(batch.size());
  for (const Input* input : batch) texts.push_back(input->*field);
  return texts;
}

}  // namespace heed::server
