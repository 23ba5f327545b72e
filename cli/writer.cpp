#include "writer.h"

#include <algorithm>
#include <set>

#include "answer_in_order.h"

namespace heed::cli {
namespace {

constexpr std::size_t sources_held = 64;

}  // namespace

models::DecodeOptions decode_options(const Arguments& arguments) {
  if (arguments.top_k && arguments.temperature == 0)
    throw UsageError("--top-k needs a --temperature above 0");
  return {.beam = arguments.beam,
          .length_penalty = arguments.length_penalty,
          .n_best = arguments.n_best.value_or(1),
          .temperature = arguments.temperature.value_or(arguments.top_k ? 1 : 0),
          .top_k = arguments.top_k.value_or(0),
          .seed = arguments.seed,
          .prefix = arguments.prefix};
}

bool is_sound_file(const std::filesystem::path& path) {
  std::string ending = path.extension();
  std::ranges::transform(ending, ending.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return std::set<std::string>{".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff", ".aif", ".au"}
      .contains(ending);
}

Writer::Writer(const models::Translator& translator, const Arguments& arguments)
    : translator_(translator), arguments_(arguments) {
  // So that a fault in the options is not blamed on the first source.
  const models::DecodeOptions options = decode_options(arguments);
  translator.takes_speech() ? translator.transcribe_all({}, options)
                            : translator.predict_all({}, options);
}

std::size_t Writer::most_at_once() const { return translator_.takes_speech() ? 1 : sources_held; }

std::vector<Writer::Answer> Writer::answer(const std::vector<std::string>& sources) const {
  models::DecodeOptions options = decode_options(arguments_);
  options.first_source = answered_;
  if (!translator_.takes_speech()) {
    if (sources.size() == 1) return {translator_.predict(sources[0], options)};
    return translator_.predict_all(sources, options);
  }
  if (sources[0].empty()) return {{"", {{}}}};
  return {translator_.transcribe(datasets::read_audio(sources[0]), options)};
}

void Writer::take(const Answer& translation, const std::string& place) {
  ++answered_;
  const models::Settings& settings = translator_.settings();
  if (translation.tokens_cut > 0 && sources_cut_++ == 0) {
    note("{} is cut to the model's max_length of {} {}", printable(place),
         settings.at("max_length"), translator_.takes_speech() ? "frames" : "tokens");
  }
  if (!translation.candidates[0].ended && outputs_cut_++ == 0) {
    note("The output for {} stops at the model's max_output_length of {} tokens", printable(place),
         settings.at("max_output_length"));
  }
}

void Writer::print(const Answer& translation) const {
  if (arguments_.json) {
    const auto as_json = [](const models::Candidate& candidate) {
      return Json{{"text", candidate.text},
                  {"log_probability", candidate.log_probability},
                  {"score", candidate.score}};
    };
    Json json = as_json(translation.candidates[0]);
    for (const models::Candidate& candidate : translation.candidates) {
      if (arguments_.n_best) json["candidates"].push_back(as_json(candidate));
    }
    return print_json(json);
  }
  if (!arguments_.n_best) return print_line("{}", printable(translation.text));
  for (const models::Candidate& candidate : translation.candidates)
    print_line("{}\t{:.4f}\t{}", answered_, candidate.score, printable(candidate.text));
}

std::vector<std::string> Writer::columns() const {
  return ranked_columns("text", "score", arguments_.n_best.value_or(1));
}

std::vector<datasets::AnswerCell> Writer::cells(const Answer& translation) const {
  std::vector<datasets::AnswerCell> cells;
  for (const models::Candidate& candidate : translation.candidates)
    cells.insert(cells.end(), {candidate.text, candidate.score});
  cells.resize(2 * arguments_.n_best.value_or(1));  // A search may find fewer.
  return cells;
}

void Writer::finish() const {
  if (sources_cut_ > 1) note("{} sources were cut in all", grouped(sources_cut_));
  if (outputs_cut_ > 1) note("{} outputs stopped there in all", grouped(outputs_cut_));
}

}  // namespace heed::cli
