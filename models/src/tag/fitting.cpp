// Training a tagger.
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>

#include "models/src/pipeline/training.h"
#include "models/src/tag/tag_model.h"

namespace heed::models {
namespace {

using datasets::TaggedDataset;

struct TagBatch {
  std::vector<TagWindow> windows;
  Sequences tags;
};

// Examples in windows that do not overlap.
struct TagWindows {
  TagWindows(const TagModel& model, const TaggedDataset& data, const TrainOptions& options) {
    if (data.empty()) return;
    const std::vector<TokenSpans> spans = model.spans_in(data);
    std::vector<Index> lengths;
    for (Index i = 0; i < data.size(); ++i) {
      interrupt_poll(options)(i, data.size());
      const std::size_t before = windows.size();
      add(model, {data.texts[i], data.tokens[i]}, spans[i]);
      lengths.push_back(std::ssize(data.tokens[i]));
      statistics.too_long += windows.size() > before + 1 ? 1 : 0;
    }
    for (const TagWindow& window : windows) {
      statistics.tokens += std::ssize(window.ids);
      statistics.unknown_tokens += std::ranges::count(window.ids, model.vocabulary.unknown_id());
    }
    std::ranges::sort(lengths);
    statistics.median_length = lengths[lengths.size() / 2];
    statistics.longest = lengths.back();
  }

  // A window ends before a span that it would cut, unless that fills it.
  void add(const TagModel& model, const WordRun& words, const TokenSpans& spans) {
    for (Index first = 0; first < words.size(); first += windows.back().size()) {
      TagWindow window = model.network->read(words.from(first));
      const Index end = first + window.size();
      const auto cut = std::ranges::upper_bound(spans, end, {}, &datasets::TokenSpan::end);
      if (cut != spans.end() && cut->first < end && cut->first > first)
        window = model.network->read({words.text, words.words.subspan(first, cut->first - first)});
      tags.push_back(model.tags.encode(spans, first, first + window.size()));
      windows.push_back(std::move(window));
    }
  }

  std::vector<TagWindow> windows;
  std::vector<std::vector<Index>> tags;
  datasets::TokenStatistics statistics;
};

class TagLoader : public datasets::LoaderBase {
 public:
  using Iterator = datasets::detail::BatchIterator<TagLoader, TagBatch>;

  TagLoader(const TagModel& model, TagWindows all, std::uint64_t seed)
      : LoaderBase(std::ssize(all.windows), *model.architecture().batch_size, true, seed),
        model_(model),
        all_(std::move(all)),
        counts_(model.vocabulary.size()),
        random_(Generator(seed).fork("word_dropout")) {
    for (const TagWindow& window : all_.windows) {
      for (const Index id : window.ids) ++counts_[id];
    }
    set_costs(mapped(all_.windows, [](const TagWindow& window) { return std::ssize(window.ids); }));
  }

  Iterator begin() { return {*this, start_epoch()}; }

  TagBatch collate(std::span<const Index> rows, Index epoch) const {
    std::vector<TagWindow> windows;
    for (const Index row : rows) {
      Generator random = random_.fork(epoch).fork(row);
      for (Index& id : windows.emplace_back(all_.windows[row]).ids) {
        if (random.uniform() < model_.architecture().share_hidden(counts_[id]))
          id = model_.vocabulary.unknown_id();
      }
    }
    return {std::move(windows), sequences(mapped(rows, [&](Index row) { return all_.tags[row]; }))};
  }

 private:
  const TagModel& model_;
  TagWindows all_;
  std::vector<Index> counts_;  // Of each id.
  Generator random_;
};

TagSet tags_for(const TaggedDataset& train, TagArchitecture& architecture) {
  const datasets::TagScheme scheme = datasets::tag_scheme(tag_counts(train));
  std::set<std::string> labels;
  for (const Lines& tags : train.tags) {
    for (const datasets::TokenSpan& span : datasets::spans_of(tags, scheme))
      labels.insert(span.label);
  }
  if (labels.empty()) throw Error("the training data has no spans: every tag is O");
  architecture.adapt_to_labels(std::ssize(labels));
  TagSet tags =
      TagSet::of_labels({labels.begin(), labels.end()},
                        scheme == datasets::TagScheme::plain ? "" : architecture.prefixes());
  if (tags.size() > most_tags) {
    throw Error(
        "the training data needs {} tags, such as {}, and the most is {}; see `label_column`",
        detail::grouped(tags.size()), detail::quoted_list(tags.labels()),
        detail::grouped(most_tags));
  }
  return tags;
}

Lines labels_lacking(const TagSet& from, const TagSet& in) {
  Lines labels;
  std::ranges::set_difference(from.labels(), in.labels(), std::back_inserter(labels));
  return labels;
}

// Copies what `old` has for the tags that both have: rows of `out`, and of `crf` also columns.
void inherit_by_tag(const TagModel& model, const TagSet& old_tags, const NamedTensors& old) {
  const auto old_of = mapped(first_positions(model.tags.size()),
                             [&](Index tag) { return old_tags.find(model.tags, tag); });
  for (const auto& [name, weights] : old) {
    if (!name.starts_with("out.") && !name.starts_with("crf.")) {
      inherit_rows(model.parameters.at(name), weights);
      continue;
    }
    const std::vector<float> values = weights.to_vector<float>();
    const bool is_square = name == "crf.transitions";
    Tensor target = model.parameters.at(name);
    const Index width = target.numel() / target.size(0),
                old_width = weights.numel() / weights.size(0);
    if (!is_square && width != old_width)
      throw Error("the first model's {} has another shape", name);
    target.write<float>([&](std::span<float> cells) {
      for (Index cell = 0; cell < std::ssize(cells); ++cell) {
        const Index row = old_of[cell / width],
                    column = is_square ? old_of[cell % width] : cell % width;
        if (row >= 0 && column >= 0) cells[cell] = values[row * old_width + column];
      }
    });
  }
}

// The model before its first step. Adds what it drew on to `identity`.
std::shared_ptr<TagModel> first_tagger(const TaggedDataset& train, const Training& training,
                                       Metadata& identity) {
  const TrainOptions& options = training.options;
  const std::shared_ptr architecture = as<TagArchitecture>(training.architecture->clone());
  const TagModel* const earlier = training.earlier ? &TagModel::of(*training.earlier) : nullptr;
  TagSet tags = tags_for(train, *architecture);
  if (const Lines lost = earlier != nullptr ? labels_lacking(earlier->tags, tags) : Lines();
      !lost.empty() && !options.replace_labels) {
    throw Error(
        "the training data lacks the first model's {}, which it would forget; add examples of "
        "them, or drop them with `replace_labels`",
        detail::quoted_list(lost));
  }
  TagStart start = architecture->prepare(train, options, earlier);
  architecture->adapt(train);
  if (earlier != nullptr) {
    start.tags = earlier->tags;
    start.output = earlier->parameters.state();
    identity[identity_keys::init] = checksum_of(start.output);
  }
  const bool is_untrained = architecture->epochs == 0;
  if (is_untrained && !start.tags)
    throw SettingError("0 epochs need a published model with a head of its own for tagging");
  if (is_untrained ||
      (start.tags && std::ranges::is_permutation(tags.names(), start.tags->names())))
    tags = *start.tags;
  auto model = std::make_shared<TagModel>(training.new_config(), architecture, tags,
                                          start.vocabulary, word_rules_of(train), options.seed);

  const Tape unrecorded({.record = false});
  TrainingPlan& plan = model->report.plan;
  if (start.tags) plan.new_labels = labels_lacking(tags, *start.tags);
  if (earlier != nullptr || (start.tags && plan.new_labels != tags.labels())) {
    inherit_by_tag(*model, *start.tags, start.output);
    if (earlier == nullptr)
      plan.summary.emplace_back("The published model's own output layer is kept");
    if (!plan.new_labels.empty())
      plan.summary.push_back("New labels: " + detail::quoted_list(plan.new_labels));
  }
  if (earlier != nullptr) plan.new_tokens = model->vocabulary.size() - earlier->vocabulary.size();
  if (start.adopt_weights) start.adopt_weights(*model);
  for (const std::string& scope : options.freeze ? architecture->word_vector_scopes() : Lines())
    model->parameters.freeze(scope);
  identity.merge(start.identity);
  return model;
}

void summarise_tagging(TagModel& model) {
  TrainingPlan& plan = model.report.plan;
  plan.vocabulary_size = model.vocabulary.size();
  plan.metrics = tag_metrics();
  plan.summary.insert(plan.summary.begin(),
                      {length_summary(plan, "words", "example", "in several windows of",
                                      model.architecture().max_length),
                       vocabulary_summary(plan, "tokens")});
  if (plan.new_tokens > 0)
    plan.summary.push_back("Added to the first model: " +
                           detail::counted(plan.new_tokens, "new token"));
}

optim::Optimizer tagger_optimizer(const TagModel& model) {
  optim::Optimizer optimizer = make_optimizer(model);
  const TagArchitecture& architecture = model.architecture();
  optimizer.add_group(model.parameters.all("out"),
                      {.lr = architecture.lr * architecture.output_lr_scale});
  return optimizer;
}

}  // namespace

std::shared_ptr<TagModel> fit_tagger(const TaggedDataset& train, const TaggedDataset& validation,
                                     const Training& training, const Run& run) {
  const TrainOptions& options = training.options;
  validate(train);
  validate(validation);
  Metadata identity{{identity_keys::freeze, options.freeze ? "on" : "off"}};
  std::shared_ptr<TagModel> model = first_tagger(train, training, identity);
  TagWindows windows(*model, train, options);
  model->report.plan.train = windows.statistics;
  model->report.plan.validation = TagWindows(*model, validation, options).statistics;
  summarise_tagging(*model);
  if (!begin_training(*model, train, validation, options, run, identity)) return model;

  TagLoader batches(*model, std::move(windows), options.seed);
  optim::Optimizer optimizer = tagger_optimizer(*model);
  optim::FitOptions fitting = make_fit_options(*model, options, batches.size(), run, identity);
  const auto evaluate = [&] {
    return model
        ->evaluate(validation, {.on_progress = interrupt_poll(options), .across_ranks = true})
        .all.metrics();
  };
  if (!validation.empty()) validate_by(tag_metrics().back(), evaluate, fitting, model->report);
  const auto loss = [&](const TagBatch& batch) {
    const Index words = batch.tags.values().numel();
    return optim::BatchResult{
        model->network->loss(batch.windows, batch.tags), static_cast<double>(words), {}, words};
  };
  record_history(model->report, optim::fit(model->parameters, optimizer, batches, loss, fitting));
  return model;
}

}  // namespace heed::models
