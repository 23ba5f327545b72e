// What each route answers. They go through `Model`, and so know no task, but for OpenAI's.
#pragma once

#include "cli/server/batcher.h"
#include "cli/server/messages.h"
#include "cli/server/options.h"

namespace heed::server {

// A model, as every route sees it.
struct Served {
  // Runs the model once, so that the first request is as quick as the others.
  Served(models::Model its_model, std::string its_name, const Limits& its_limits);

  const models::Model model;
  const std::string name;
  const Limits limits;
  const std::vector<std::string> options;  // The fields of AnswerOptions that it takes.
  const bool takes_pairs;
  Batcher batcher;
};

struct Call {
  Served& served;
  std::string body;
  std::function<bool()> is_wanted;  // Whether the client still waits.
};

// Each throws a Refusal, or another Error for a fault in the request.
Reply predict(Call& call);
Reply explain(Call& call);
Reply openai_embeddings(Call& call);
Reply openai_models(Call& call);
Reply health(Call& call);
Reply info(Call& call);
Reply page(Call& call);

// The outputs' caveats, as a further field of a reply: ,"warnings":[...]. Empty if there are none.
std::string warnings_field(const std::vector<Output>& outputs);

// The `field` of each input.
std::vector<std::string> texts_of(const Batch& batch, std::string Input::*field = &Input::text);

}  // namespace heed::server
