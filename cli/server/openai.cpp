// POST /v1/embeddings and GET /v1/models, as OpenAI's clients expect them.
#include <fmt/ranges.h>
#include <heed/models/embedder.h>

#include <bit>
#include <limits>

#include "cli/server/base64.h"
#include "cli/server/fields.h"
#include "cli/server/routes.h"

namespace heed::server {
namespace {

struct Embedding {
  std::vector<Output> operator()(const Batch& batch) const {
    std::vector<Output> outputs;
    for (const models::TextVector& one : model.embed_all(texts_of(batch), options))
      outputs.push_back({{}, model.caveats(one), one.vector, one.tokens});
    return outputs;
  }

  models::Embedder model;
  models::EmbedOptions options;
};

std::string embedding_json(const std::vector<float>& vector, bool as_base64) {
  static_assert(std::endian::native == std::endian::little);
  if (!as_base64) return fmt::format("[{}]", fmt::join(vector, ","));
  const std::string_view bytes(reinterpret_cast<const char*>(vector.data()),
                               vector.size() * sizeof(float));
  return '"' + to_base64(bytes) + '"';
}

// The job, and whether its vectors are wanted in base64.
std::pair<Job, bool> read_embedding_job(const std::string& body, const Served& served) {
  // Clients must send a `model`, and may send a `user`. Neither changes anything.
  static const std::set<std::string> known{"input",      "model", "encoding_format",
                                           "dimensions", "user",  "prefix"};
  const Limits& limits = served.limits;
  const models::Embedder model(served.model);
  const Fields fields(body, known, limits.texts);
  std::optional<std::vector<std::string>> texts = fields.texts("input", limits.text_bytes);
  if (!texts) throw Refusal(400, "the body lacks `input`");
  const std::string format = fields.text("encoding_format", limits.body_bytes).value_or("float");
  if (format != "float" && format != "base64")
    throw Refusal(400, "`encoding_format` must be float or base64");
  // Only a model that was trained for it still means something when its vectors are cut.
  if (const auto width = fields.whole_number("dimensions", 1, std::numeric_limits<Index>::max());
      width && *width != model.dimensions()) {
    throw Refusal(400, "`dimensions` must be this model's {}, or left out", model.dimensions());
  }
  Job job{"embed" + fields.fingerprint({"prefix"}),
          Embedding{model, {fields.text("prefix", Limits::prefix_bytes)}},
          {},
          "input"};
  for (std::string& text : *texts) job.inputs.push_back({std::move(text)});
  return {std::move(job), format == "base64"};
}

}  // namespace

Reply openai_embeddings(Call& call) {
  Served& served = call.served;
  if (served.model.task() != models::embedding_task) {
    throw Refusal(400,
                  "this model is for {}, and gives no embeddings; POST /predict gives its answers",
                  served.model.task());
  }
  auto [job, as_base64] = read_embedding_job(std::exchange(call.body, {}), served);
  const std::vector<Output> outputs = served.batcher.run(std::move(job), call.is_wanted);
  std::string body = R"({"object":"list","data":[)";
  Index tokens = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    body += fmt::format(R"({}{{"object":"embedding","index":{},"embedding":{}}})",
                        i == 0 ? "" : ",", i, embedding_json(outputs[i].vector, as_base64));
    tokens += outputs[i].tokens;
  }
  body += fmt::format(R"(],"model":{0},"usage":{{"prompt_tokens":{1},"total_tokens":{1}}}{2}}})",
                      json_string(served.name), tokens, warnings_field(outputs));
  return {200, std::move(body)};
}

Reply openai_models(Call& call) {
  return {200, fmt::format(R"({{"object":"list","data":[{{"id":{},"object":"model","created":0,)"
                           R"("owned_by":"heed"}}]}})",
                           json_string(call.served.name))};
}

}  // namespace heed::server
