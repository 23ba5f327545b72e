#include "models/src/translate/translation_task.h"

#include <fmt/ranges.h>
#include <heed/core/creation.h>
#include <heed/datasets/generated_pairs.h>
#include <heed/datasets/read_pairs.h>

#include "models/src/jobs/task_on.h"
#include "models/src/translate/seq2seq_model.h"

namespace heed::models {
namespace {

using datasets::PairSplits;
using datasets::RowContent;

constexpr Index pairs_shown = 5;
constexpr Index sources_at_once = 64;

DecodeOptions decode_options(const AnswerOptions& options) {
  if (options.top_k && options.temperature == 0)
    throw SettingError("`top_k` needs a `temperature` above 0");
  return {.beam = options.beam,
          .length_penalty = options.length_penalty,
          .n_best = options.n_best.value_or(1),
          .temperature = options.temperature.value_or(options.top_k ? 1 : 0),
          .top_k = options.top_k.value_or(0),
          .seed = options.seed,
          .first_source = options.first,
          .prefix = options.prefix};
}

// `number` is the source's, from 1.
Answer translator_answer(const Seq2SeqModel& model, const Translation& translation, Index number,
                         const std::optional<Index>& n_best) {
  const auto as_json = [](const Candidate& candidate) {
    return Json{{"text", candidate.text},
                {"log_probability", candidate.log_probability},
                {"score", candidate.score}};
  };
  Json json = as_json(translation.candidates[0]);
  Answer answer;
  for (const Candidate& candidate : translation.candidates) {
    answer.cells.insert(answer.cells.end(), {candidate.text, candidate.score});
    answer.lines.push_back(n_best ? Lines{std::to_string(number),
                                          fmt::format("{:.4f}", candidate.score), candidate.text}
                                  : Lines{candidate.text});
    if (n_best) json["candidates"].push_back(as_json(candidate));
  }
  answer.json = dumped(json);
  answer.cells.resize(2 * n_best.value_or(1));  // A search may find fewer.
  const Seq2SeqArchitecture& limits = model.architecture();
  if (translation.tokens_cut > 0) {
    answer.caveats.push_back(
        cut_caveat(limits.max_length, "sources were cut", model.source_unit()));
  }
  if (!translation.candidates[0].ended) {
    answer.caveats.push_back(
        {fmt::format("has an output that stops at the model's max_output_length of {} tokens",
                     *limits.max_output_length),
         "outputs stopped there"});
  }
  return answer;
}

std::vector<Caveat> caveats_of(const SourceLosses& losses) {
  const auto some = [](const Lines& parts) {
    return shortened(fmt::to_string(fmt::join(parts, ", ")));
  };
  std::vector<Caveat> caveats;
  if (!losses.unknown.empty()) {
    caveats.push_back(
        {"has text that the model has never seen, and may have got wrong: " + some(losses.unknown),
         "sources had unseen text"});
  }
  if (!losses.missing.empty())
    caveats.push_back({"has an output that lacks " + some(losses.missing),
                       "outputs lacked a name, number or placeholder"});
  return caveats;
}

Json matrix_json(const Tensor& matrix) {
  Json rows = Json::array();
  for (Index i = 0; i < matrix.size(0); ++i) rows.push_back(matrix[i].to_vector<double>());
  return rows;
}

// A model's two columns must not be taken for each other in its later data.
void check_sides(Job& job, const std::string& path, const datasets::ReadReport& report,
                 const Reading& earlier) {
  if (report.text_column == earlier.output_column && report.label_column == earlier.input_column &&
      earlier.input_column.find_first_not_of("0123456789") != std::string::npos) {
    throw Error(
        "the model's data was read with `source` '{}' and `target` '{}', before any reverse=on; "
        "leave those options out, or train a new model for the other direction",
        shortened(earlier.input_column), shortened(earlier.output_column));
  }
  if (report.direction_assumed) {
    job.warn("{} lacks the model's sides, '{}' and '{}', so its own are taken in their order", path,
             shortened(earlier.input_column), shortened(earlier.output_column));
  }
}

struct Translating final : TaskOn<PairSplits> {
  Translating(const char* its_id, std::vector<BundledModel> models, RowContent sources)
      : TaskOn({"translate",
                its_id,
                std::move(models),
                {"source", "target", "beam", "n_best", "top_k", "length_penalty", "temperature",
                 "prefix"},
                sources},
               {"source_column", "target_column", "sources", "targets", true}) {}

  bool listens() const { return input_kind == RowContent::recordings; }

  std::shared_ptr<ModelState> load(const StoredModel& stored) const override {
    const std::shared_ptr architecture = as<Seq2SeqArchitecture>(stored_architecture(stored));
    const detail::InputFile& tokens = stored.file(vocabulary_file);
    auto codecs = datasets::Codecs::parse(tokens.read_all(), tokens.path());
    if (codecs.source.has_value() == listens())
      throw Error("{} is not a {} model's", tokens.path().string(), architecture->name);
    return std::make_shared<Seq2SeqModel>(stored.config(), architecture, std::move(codecs),
                                          &stored.file(weights_file));
  }

  std::vector<Answer> answer(const Model& model, const Lines& inputs,
                             const AnswerOptions& given) const override {
    const Seq2SeqModel& own = Seq2SeqModel::of(model);
    const auto source_at = [&](Index i) {
      if (!listens()) return own.read(inputs[i]);
      if (!inputs[i].empty()) return own.read(datasets::read_audio(inputs[i]));
      return Source{zeros({1, datasets::speech_log_mel.bands}), 0, true};
    };
    std::vector<Answer> all;
    for (const Translation& one :
         own.translate_all(std::ssize(inputs), source_at, decode_options(given))) {
      const Index i = std::ssize(all);
      all.push_back(translator_answer(own, one, given.first + i + 1, given.n_best));
      if (listens()) continue;
      std::ranges::move(caveats_of(own.losses(inputs[i], one.text)),
                        std::back_inserter(all.back().caveats));
    }
    return all;
  }

  ExplainedAnswer explain(const Model& model, const std::string& input,
                          const AnswerOptions& given) const override {
    const Translator translator(model);
    const Alignment alignment =
        listens() ? translator.explain(datasets::read_audio(input), decode_options(given))
                  : translator.explain(input, decode_options(given));
    Json json{{"text", alignment.translation.text}, {"output_tokens", alignment.output_tokens}};
    if (listens()) {
      json["spectrogram"] = matrix_json(alignment.spectrogram);
    } else {
      json["source_tokens"] = alignment.source_tokens;
    }
    json["weights"] = matrix_json(alignment.weights);
    ExplainedAnswer explained{dumped(json),
                              {alignment.translation.text, {{"", heat_map_of(alignment)}}}};
    explained.notes = cut_notes("source", alignment.translation.tokens_cut,
                                Seq2SeqModel::of(model).source_unit());
    if (listens()) return explained;
    for (const Caveat& caveat : caveats_of(translator.losses(input, alignment.translation.text)))
      explained.notes.push_back("The source " + caveat.of_one);
    return explained;
  }

  Lines answer_columns(const Model& /*model*/, const AnswerOptions& given) const override {
    return ranked_columns("text", "score", given.n_best.value_or(1));
  }
  bool takes_verbatim_inputs() const override { return !listens(); }
  bool tests_with_options() const override { return true; }
  Index inputs_at_once(const Model& /*model*/) const override {
    return listens() ? 1 : sources_at_once;
  }
  std::string input_column(const Model& model) const override {
    const Reading& reading = model.reading();
    return Translator(model).is_reversed() ? reading.output_column : reading.input_column;
  }

  PairSplits read(Job& job, const std::string& path, const Model* earlier,
                  bool is_new_training) const override {
    if (!is_new_training && earlier != nullptr && Translator(*earlier).is_reversed())
      job.note("With the model's reverse=on, the data's targets are the sources");
    const Reading before = earlier != nullptr ? earlier->reading() : Reading();
    PairSplits data =
        read_alike(path, {job.data.source, job.data.target, job.data.encoding}, before, job,
                   [&](const Reading& reading) {
                     return datasets::load_pair_splits(path, {.source = reading.input_column,
                                                              .target = reading.output_column,
                                                              .speech = listens(),
                                                              .encoding = reading.encoding});
                   });
    if (!before.input_column.empty() && !data.read_reports.empty())
      check_sides(job, path, data.read_reports[0], before);
    return data;
  }

  PairSplits take(const datasets::Examples& examples, const std::string& name) const override {
    return as_pairs(examples, name, listens());
  }

  std::pair<PairSplits, std::string> demo_data(Job& job) const override {
    const std::string set = listens() ? "tones" : "dates";
    job.data.data = "generated " + set;
    if (listens())
      job.note("Using generated tones, not speech: the model learns to name their notes");
    return {listens() ? datasets::generate_tones(2'000) : datasets::generate_dates(5'000), set};
  }

  bool turns(const Architecture& architecture) const override {
    return static_cast<const Seq2SeqArchitecture&>(architecture).reverse;
  }
  void turn(Data& data) const override { data = reversed(std::move(data)); }

  Lines describe(Job& job, const PairSplits& data) const override {
    if (!job.lacks_test(data)) return {};
    throw Error(
        "there are too few different sources to hold any out for the test; give a `test` file");
  }

  std::shared_ptr<ModelState> fit(const Data& train, const Data& validation,
                                  const Training& training, const Run& run) const override {
    return fit_seq2seq(train, validation, training, run);
  }

  TestResult test(Job& job, const Model& model, const Data& data,
                  const AnswerOptions& given) const override {
    const Seq2SeqModel& own = Seq2SeqModel::of(model);
    const auto scores = own.evaluate(
        data, {decode_options(given), job.progress("testing", "examples"), true}, &model.record());
    check_sound(scores.all.loss);
    if (scores.all.sources_cut > 0) {
      job.warn("{} cut to the model's max_length of {}", counted(scores.all.sources_cut, "source"),
               own.architecture().max_length);
    }
    std::optional<TranslationEvaluation> before;
    if (own.first_model) {
      before = Seq2SeqModel::of(*own.first_model)
                   .evaluate(data, {decode_options(given),
                                    job.progress("testing the first model", "examples"), true})
                   .all;
      if (scores.all.cer > before->cer && scores.all.loss > before->loss)
        job.warn(
            "the first model does better on this test; add its pairs to the data, or lower lr");
    }
    return translator_result(Translator(model), scores, data, before);
  }

  DemoExamples demo_examples(const Model& model, const Data& test) const override {
    const Translator translator(model);
    DemoExamples examples;
    Table table{{{listens() ? "Played" : "Given", "Written"}}};
    for (Index i = 0; i < std::min(pairs_shown, test.size()); ++i) {
      const std::string output = listens() ? translator.transcribe(test.recordings[i]).text
                                           : translator.predict(test.sources[i]).text;
      examples.json.push_back(
          {{"source", test.sources[i]}, {"target", test.targets[i]}, {"text", output}});
      table.rows.push_back({listens() ? test.targets[i] : test.sources[i], output});
    }
    examples.sections = {
        {"", table},
        {"Where it looked for the first", heat_map_of(first_alignment(translator, test))}};
    return examples;
  }
};

}  // namespace

const Task& translation() {
  static const Translating task(seq2seq_task, translation_architectures(), RowContent::sources);
  return task;
}

const Task& speech_recognition() {
  static const Translating task(speech_task, speech_architectures(), RowContent::recordings);
  return task;
}

}  // namespace heed::models
