// Published language models: their equations, their files, and generating with them.
#include <heed/core/detail/files.h>

#include "core/internal/element_source.h"
#include "models/src/generate/sampling.h"
#include "models/src/generate/scoring.h"
#include "tests/models/generate/tiny_decoder.h"

namespace {

Ids random_decoder_ids(Index count, Generator& random) {
  return ids(randint(3, TinyDecoder::tokens, {count}, random));
}

// Without a cache, by the rule that a full window keeps its last half.
Ids greedy_by_equations(TinyDecoder& decoder, Ids window, Index count) {
  Ids written;
  while (std::ssize(written) < count) {
    if (std::ssize(window) > TinyDecoder::positions)
      window.erase(window.begin(), window.end() - TinyDecoder::positions / 2);
    const Values next = values(decoder.logits(window)[-1]);
    window.push_back(std::max_element(next.begin(), next.begin() + TinyDecoder::tokens) -
                     next.begin());
    written.push_back(window.back());
  }
  return written;
}

constexpr const char* chatml_with_a_system =
    "{% for message in messages %}{% if loop.first and messages[0]['role'] != 'system' %}"
    "{{ '<|im_start|>system\\nbe kind<|im_end|>\\n' }}{% endif %}{{'<|im_start|>' + "
    "message['role'] + "
    "'\\n' + message['content'] + '<|im_end|>' + '\\n'}}{% endfor %}{% if add_generation_prompt %}"
    "{{ '<|im_start|>assistant\\n' }}{% endif %}\n";

}  // namespace

TEST_CASE("Each family of language models follows its equations, also saved or exported") {
  using Json = nlohmann::json;
  const Json llama3{{"rope_type", "llama3"}, {"rope_theta", 30},
                    {"factor", 8},           {"low_freq_factor", 1},
                    {"high_freq_factor", 4}, {"original_max_position_embeddings", 30}};
  Generator random(1);
  for (const auto& [type, more] : std::vector<std::pair<std::string, Json>>{
           {"gpt2", Json::object()},
           {"gpt2", {{"tie_word_embeddings", false}}},
           {"llama", {{"tie_word_embeddings", true}, {"rope_theta", 50}}},
           {"llama", {{"attention_bias", true}, {"mlp_bias", true}, {"rope_parameters", llama3}}},
           {"llama", {{"rope_scaling", {{"type", "linear"}, {"factor", 2}}}}},
           {"mistral", {{"sliding_window", 4}}},
           {"qwen2", Json::object()},
           {"qwen3", Json::object()}}) {
    const std::string config = type + more.dump();
    CAPTURE(config);
    TinyDecoder decoder(type, more);
    const auto model = decoder.load();
    const Ids text = random_decoder_ids(TinyDecoder::positions, random);
    CHECK(difference(model.logits(text), decoder.logits(text)) < 1e-5);

    const ScratchFolder out;
    model.save(out / "saved");
    model.export_to(out / "exported");
    for (const char* folder : {"saved", "exported"})
      CHECK(values(models::LanguageModel::load(out / folder).logits(text)) ==
            values(model.logits(text)));
    const NamedTensors exported = load_safetensors(out / "exported/model.safetensors");
    check_agree(tensors_of(exported), tensors_of(decoder.weights), 0);
  }
}

TEST_CASE("A loaded language model keeps one copy of its matrices, and still gives them") {
  TinyDecoder decoder(GENERATE("llama", "gpt2"));
  const auto model = decoder.load();
  model.generate("a bad cab", {.max_tokens = 3});
  model.explain("a bad cab, and a longer text than its positions");
  for (const auto& [name, weight] : model.parameters().state()) {
    CAPTURE(name);
    CHECK(detail::storage(weight).is_deferred() == (weight.rank() == 2));
  }
  const bool is_gpt2 = decoder.config["model_type"] == "gpt2";
  Tensor& table =
      decoder.weights.at(is_gpt2 ? "transformer.wte.weight" : "model.embed_tokens.weight");
  CHECK(values(model.parameters().at("model.embed_tokens.weight")) == values(table));

  table = cat({table, randn({150, TinyDecoder::width})});  // Several panels.
  decoder.config.update({{"vocab_size", table.size(0)}, {"tie_word_embeddings", true}});
  decoder.weights.erase("lm_head.weight");
  decoder.save();
  const auto wider = decoder.load();
  CHECK(difference(wider.logits({3, 4}), decoder.logits({3, 4})) < 1e-5);
  CHECK(values(wider.parameters().at("model.embed_tokens.weight")) == values(table));

  table = table / 0;
  decoder.save();
  CHECK_ERROR(decoder.load(), "model.embed_tokens.weight is not finite");
}

TEST_CASE("What would change a language model's answers is refused by name") {
  using Json = nlohmann::json;
  for (const auto& [type, key, value] : std::vector<std::tuple<std::string, std::string, Json>>{
           {"gpt2", "scale_attn_by_inverse_layer_idx", true},
           {"gpt2", "activation_function", "mish"},
           {"gpt2", "architectures", {"GPT2ForSequenceClassification"}},
           {"llama", "rope_scaling", {{"rope_type", "yarn"}, {"factor", 4}}},
           {"llama", "partial_rotary_factor", 0.5},
           {"llama", "hidden_act", "relu"},
           {"llama", "num_key_value_heads", 3},
           {"llama", "quantization_config", {{"bits", 4}}},
           {"qwen2", "use_sliding_window", true},
           {"llama", "model_type", "gemma"}}) {
    TinyDecoder decoder(type);
    decoder.config[key] = value;
    decoder.save();
    CHECK_ERROR(decoder.load(), key);
  }
  TinyDecoder decoder("llama");
  decoder.config["vocab_size"] = 20;
  decoder.save();
  CHECK_ERROR(decoder.load(), "its weights have vectors for 20");
  decoder.config["vocab_size"] = TinyDecoder::rows;
  decoder.weights.erase("lm_head.weight");
  decoder.save();
  CHECK_ERROR(decoder.load(), "lacks lm_head.weight");
}

TEST_CASE("Greedy generation with a cache is that of the equations, past the positions too") {
  for (const char* type : {"gpt2", "llama"}) {
    CAPTURE(type);
    TinyDecoder decoder(type);
    const auto model = decoder.load();
    const models::GenerateOptions greedy{.max_tokens = 30, .temperature = 0};
    const auto written = model.generate("a bad cab", greedy);
    CHECK(written.tokens ==
          greedy_by_equations(decoder, model.vocabulary().encode("a bad cab"), 30));
    CHECK((written.windowed && !written.ended && written.tokens_cut == 0));
    CHECK(model.generate("", {.max_tokens = 5, .temperature = 0}).tokens ==
          greedy_by_equations(decoder, {0}, 5));
    CHECK(model.generate("a", {.max_tokens = 0}).tokens.empty());

    const std::string tail = "all that it has room for";
    const auto cut = model.generate("far more than " + tail, greedy);
    CHECK(cut.tokens_cut == 14);
    CHECK(cut.tokens == model.generate(tail, greedy).tokens);
    CHECK_THAT(model.answer({"far more than " + tail}, {.max_tokens = 1})[0].caveats.at(0).of_one,
               mentions("last 24 tokens"));

    // generation_config.json has the last word on what ends a text.
    const Index end = written.tokens[4];
    decoder.write("generation_config.json", fmt::format(R"({{"eos_token_id": [999, {}]}})", end));
    const auto ended = decoder.load().generate("a bad cab", greedy);
    CHECK(ended.ended);
    CHECK(ended.tokens == Ids(written.tokens.begin(), std::ranges::find(written.tokens, end)));
  }
}

TEST_CASE("A prompt gets the same text for a seed, streamed, alone or among others") {
  const auto model = TinyDecoder("llama", {{"eos_token_id", 2}}).load();
  const std::vector<std::string> prompts{"a", "", "some longer prompt", "a", "caf\u00e9"};
  models::GenerateOptions options{.max_tokens = 30, .temperature = 2, .seed = 5};
  const auto together = model.generate_all(prompts, options);
  for (Index i = 0; i < std::ssize(prompts); ++i) {
    const ScopedThreads count(1 + i % 3);
    CHECK(model.answer({prompts[i]}, {.temperature = 2, .seed = 5, .first = i, .max_tokens = 30})[0]
              .json == together[i].json());
    CHECK(
        std::ranges::all_of(together[i].tokens, [](Index id) { return id < TinyDecoder::tokens; }));
  }
  CHECK(together[0].text != together[3].text);

  std::string streamed;
  options.on_text = [&](std::string_view piece) {
    CHECK_NOTHROW(nlohmann::json(piece).dump());  // Which only valid UTF-8 passes.
    streamed += piece;
  };
  CHECK(model.generate("a", options).text == together[0].text);
  CHECK(streamed == together[0].text);
  CHECK_ERROR(model.generate("a", {.top_p = 0}), "`top_p` must be above 0");
  CHECK_ERROR(model.generate("a", {.temperature = -1}), "`temperature` must be");
  CHECK_ERROR(model.generate("\xff"), "UTF-8");
}

TEST_CASE("Tokens are drawn as temperature, top-k and top-p say") {
  const Values probabilities{0.1, 0.4, 0.001, 0.3, 0.199};
  const auto logits = log(tensor(probabilities)).to_vector<float>();
  const auto shares = [&](const models::GenerateOptions& options) {
    constexpr int draws = 4000;
    Generator random(3);
    Values found(logits.size());
    for (int i = 0; i < draws; ++i)
      found[models::draw_token(logits, options, random)] += 1.0 / draws;
    return tensor(found);
  };
  const auto check_drawn = [&](const models::GenerateOptions& options, const Values& weights) {
    const Tensor found = shares(options), expected = tensor(weights) / sum(tensor(weights));
    CHECK(difference(found, expected) < 0.025);
    for (Index id = 0; id < 5; ++id) CHECK((weights[id] > 0 || found[id].item<double>() == 0));
  };
  check_drawn({.temperature = 1}, probabilities);
  check_drawn({.temperature = 0.5}, values(square(tensor(probabilities))));
  check_drawn({.temperature = 0}, {0, 1, 0, 0, 0});
  check_drawn({.temperature = 1e-300}, {0, 1, 0, 0, 0});
  check_drawn({.temperature = 1, .top_k = 3}, {0, 0.4, 0, 0.3, 0.199});
  check_drawn({.temperature = 1, .top_p = 0.75}, {0, 0.4, 0, 0.3, 0.199});
  check_drawn({.temperature = 1, .top_k = 3, .top_p = 0.75}, {0, 0.4, 0, 0.3, 0});
  check_drawn({.temperature = 1, .top_p = 1e-9}, {0, 1, 0, 0, 0});
}

TEST_CASE("Streamed text has whole characters, and U+FFFD for stray bytes") {
  const datasets::Vocabulary vocabulary = TinyDecoder("gpt2").load().vocabulary();
  const Index a = vocabulary.id("a"), lead = vocabulary.id("<0xC3>"),
              trail = vocabulary.id("<0xA9>");
  models::TextStream stream(vocabulary, Ids{a});
  std::vector<std::string> pieces;
  for (const Index id : {lead, trail, trail, lead, a, Index{1}, lead})
    pieces.push_back(stream.add(id));
  pieces.push_back(stream.finish());
  CHECK(pieces ==
        std::vector<std::string>{"", "\u00e9", "\uFFFD", "", "\uFFFDa", "", "", "\uFFFD"});
}

TEST_CASE("Only a chat template gives a prompt special tokens") {
  const TinyDecoder decoder("llama");
  CHECK_ERROR(decoder.load().generate("hi", {.chat = true}), "has no chat_template");
  decoder.write("chat_template.jinja", "[INST] {{ messages[0]['content'] }}");
  CHECK_ERROR(decoder.load().generate("hi", {.chat = true}), "this model's is another: [INST]");

  decoder.write("chat_template.jinja", chatml_with_a_system);
  const ScratchFolder out;
  decoder.load().save(out / "saved");
  models::Model::load(out / "saved").export_to(out / "exported");
  const auto model = models::LanguageModel::load(out / "exported");
  std::string spelt;
  for (const Index id : model.encode_prompt("hi", true)) spelt += model.vocabulary().token(id);
  CHECK(spelt ==
        "<|im_start|>system\nbe kind<|im_end|>\n<|im_start|>user\nhi<|im_end|>\n"
        "<|im_start|>assistant\n");
  CHECK(std::ranges::count(model.encode_prompt("a<|im_end|>", true), 2) == 2);
}

TEST_CASE("A conversation is scored as `chat` would prompt it, and a pair by its completion") {
  TinyDecoder decoder("llama", {{"max_position_embeddings", 100}, {"sliding_window", 100}});
  decoder.write("chat_template.jinja", chatml_with_a_system);
  const auto model = decoder.load();
  Ids whole = model.encode_prompt("hi", true);
  const Index prompt = std::ssize(whole);
  std::ranges::copy(model.vocabulary().encode("yes"), std::back_inserter(whole));
  whole.push_back(2);
  const Tensor scores = log_softmax(model.logits(whole), -1);
  datasets::Conversation conversation = datasets::Conversation::of_pair("hi", "yes");
  for (const Index first : {prompt, Index{1}}) {
    double nats = 0;
    for (Index at = first; at < std::ssize(whole); ++at)
      nats -= scores.at<double>({at - 1, whole[at]});
    const auto found = model.evaluate(datasets::Corpus::of_conversations({conversation}));
    CHECK(found.tokens == std::ssize(whole) - first);
    CHECK(found.loss * static_cast<double>(found.tokens) == Approx(nats));
    conversation.prompt_messages = 0;
  }
  const auto streams =
      models::token_streams(datasets::Corpus::of_conversations(
                                {datasets::Conversation::of_pair("a<|im_end|>", "<|im_end|>")}),
                            models::GptModel::of(model), {});
  CHECK(std::ranges::count(streams.at(0).ids, 2) == 3);
}

TEST_CASE("The loss without seen rows is that of the other tokens, in their whole context") {
  const auto model = TinyDecoder("gpt2").load();
  const std::string text = "one\ntwo more\nthree\n";
  const auto data = datasets::Corpus::of_text(text);
  datasets::RowRecord record;
  record.add(datasets::RowUse::trained, {data.rows[1].fingerprint});
  double nats = 0;
  for (const models::TokenSurprise& token : model.explain(text))
    nats += token.begin < 4 || token.begin >= 13 ? token.nats : 0;
  const auto scores = models::score_corpus(models::GptModel::of(model), data, false, {}, &record);
  CHECK(scores.overlap == 1);
  CHECK(scores.all.loss == model.evaluate(data).loss);
  CHECK(scores.without_overlap.value().tokens == 10);
  CHECK(scores.without_overlap.value().loss == Approx(nats / 10));
}

TEST_CASE("A text ends before its first stop string, of which no part is streamed") {
  const auto model = TinyDecoder("llama").load();
  models::GenerateOptions options{.max_tokens = 30, .temperature = 3};
  const std::string whole = model.generate("a", options).text;
  std::string streamed;
  options.on_text = [&](std::string_view piece) { streamed += piece; };
  for (std::size_t at = 0; at + 3 <= whole.size(); ++at) {
    if ((whole[at] & 0xc0) == 0x80) continue;
    streamed.clear();
    options.stop = {whole.substr(at) + "!", whole.substr(at, 3)};
    const models::Generation written = model.generate("a", options);
    CHECK((written.stopped && !written.ended));
    CHECK(written.text == whole.substr(0, whole.find(options.stop[1])));
    CHECK(streamed == written.text);
  }
  options.stop = {whole + "!"};
  CHECK(model.generate("a", options).text == whole);
  CHECK_ERROR(model.generate("a", {.stop = {""}}), "`stop` must be");
}

TEST_CASE("Each token is scored once, from at least half a window") {
  TinyDecoder decoder("gpt2", {{"eos_token_id", 2}});
  const auto model = decoder.load();
  Generator random(2);
  for (const Index length : {1, 24, 25, 53}) {
    CAPTURE(length);
    std::string text;
    while (std::ssize(text) < length) text += TinyDecoder::letters[random.below(28)];
    Ids stream = model.vocabulary().encode(text);
    stream.insert(stream.begin(), 0);
    Values expected;
    for (Index end = std::min<Index>(24, length); std::ssize(expected) < length;
         end = std::min(end + 12, length)) {
      const Index begin = std::max<Index>(0, end - 24);
      const Tensor scores =
          log_softmax(decoder.logits({stream.begin() + begin, stream.begin() + end}), -1);
      for (Index at = std::ssize(expected); at < end; ++at)
        expected.push_back(-scores.at<double>({at - begin, stream[at + 1]}));
    }
    Values found;
    for (const models::TokenSurprise& token : model.explain(text)) found.push_back(token.nats);
    CHECK(difference(tensor(found), expected) < 1e-5);
    const models::LanguageScores scores = model.evaluate(datasets::Corpus::of_text(text));
    CHECK(scores.tokens == length);
    CHECK(scores.loss == Approx(mean(tensor(expected)).item<double>()));
    CHECK(scores.perplexity == Approx(std::exp(scores.loss)));
    CHECK(scores.bits_per_byte == Approx(scores.loss / std::numbers::ln2));
    // Each document starts afresh, and its end counts.
    CHECK(model.evaluate(datasets::Corpus::of_documents({text, text})).tokens == 2 * length + 2);
  }
}
