// A published encoder with a linear layer on each word's first subword.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/core/creation.h>
#include <heed/nn/linear.h>

#include "models/src/pipeline/training.h"
#include "models/src/published/encoder_settings.h"
#include "models/src/published/published_model.h"
#include "models/src/tag/tag_model.h"

namespace heed::models {
namespace {

using WordIds = std::vector<std::vector<Index>>;

// The ids of each of `words`, which have no spaces between them. They are those of the running
// text, unless a subword there holds the starts of two words, which could then not have two tags.
WordIds subwords_of(const WordRun& words, bool follows_space,
                    const datasets::Vocabulary& vocabulary) {
  const Index begin = words.words.front().begin;
  const std::string space = follows_space ? " " : "";
  const std::string text =
      space + std::string(words.text.substr(begin, words.words.back().end - begin));
  if (words.size() == 1) return {vocabulary.encode(text)};
  WordIds ids(words.size());
  Index word = 0;
  for (const datasets::EncodedToken& token : vocabulary.encode_with_offsets(text)) {
    const Index at = begin + token.begin - std::ssize(space);
    while (word + 1 < words.size() && at >= words.words[word].end && token.end > token.begin)
      ++word;
    ids[word].push_back(token.id);
  }
  if (std::ranges::none_of(ids, std::ranges::empty)) return ids;
  for (Index i = 0; i < words.size(); ++i) {
    ids[i] = vocabulary.encode((i == 0 ? space : "") + std::string(words[i]));
    // SentencePiece's sign for the space that is not there.
    if (i > 0 && ids[i].size() > 1 && vocabulary.token(ids[i][0]) == "▁")
      ids[i].erase(ids[i].begin());
  }
  return ids;
}

struct PretrainedTaggerArchitecture : Pretrained<TagArchitecture> {
  PretrainedTaggerArchitecture() {
    max_length = 510;
    dropout = 0.1;
    lr = 2e-4;
    output_lr_scale = 10;
    warm_up = 200;
    epoch_scale = 1.1;
  }

  void declare(SettingList& list) override {
    encoder.declare(list);
    list.add("decoding", uses_viterbi, one_of<bool>({{"viterbi", true}, {"argmax", false}}),
             "the likeliest valid tags, or as transformers does if it is not trained")
        .only_decodes();
    TagArchitecture::declare(list);
  }

  void check() const override { encoder.check(max_length); }

  void check_with(const TrainOptions& options) const override {
    encoder.check(is_chosen(max_length) ? max_length : 1);  // Otherwise it will be made to fit.
    encoder.check_with(options);
  }

  void use_demo_sizes() override {
    Pretrained::use_demo_sizes();
    encoder.layers = 2;
    output_lr_scale = 1;
    epochs = 5;
  }

  TagStart prepare(const datasets::TaggedDataset& train, const TrainOptions& options,
                   const TagModel* earlier) override {
    if (earlier == nullptr && !encoder.is_random())
      return start_from(read_bert(encoder.from, {options.on_download}), options.freeze);
    adopt(nullptr, options.freeze);
    if (earlier != nullptr && earlier->vocabulary.is_published()) return {earlier->vocabulary};
    const auto own =
        datasets::Vocabulary::build(train.texts, {.max_size = *encoder.vocabulary_size});
    if (earlier != nullptr) return {earlier->vocabulary.extended(own)};
    return {.vocabulary = own, .adopt_weights = [](TagModel& model) {
              model.report.plan.summary.emplace_back(random_encoder_note);
            }};
  }

  TagStart start_from(const PublishedBert& published, bool is_frozen) {
    adopt(&published, is_frozen);
    if (!is_chosen(lr) && !is_frozen) lr *= encoder.lr_scale();
    TagStart start{published.vocabulary};
    start.adopt_weights = [weights = published.weights, from = encoder.from](TagModel& model) {
      copy_published(weights, model.parameters, from);
    };
    if (epochs != 0) start.identity[identity_keys::pretrained] = checksum_of(published.weights);
    if (published.tags.empty() || encoder.layers != published.options.layers) return start;
    start.tags = TagSet::of_names(published.tags);
    start.output = published.head_weights;
    return start;
  }

  std::unique_ptr<TagNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                    const TagSet& tags) const override;
  Lines word_vector_scopes() const override { return encoder_scopes(); }
  // A vocabulary that was learnt from the data has no subwords for new words.
  double share_hidden(Index count) const override {
    return encoder.is_random() ? 1 / (1 + static_cast<double>(count)) : 0;
  }

  std::optional<Lines> export_files(const TagModel& model,
                                    const std::filesystem::path& folder) const override {
    PublishedBert published = encoder.as_published(model.parameters, model.vocabulary, max_length);
    published.tags = model.tags.names();
    published.head_weights = published.weights;
    write_encoder(published, folder);
    Lines notes{
        "Open it with AutoModelForTokenClassification. A word's tag is that of its first subword, "
        "as with the pipeline's aggregation_strategy=\"first\""};
    if (!model.vocabulary.has_word_pieces()) {
      notes.emplace_back(
          "With this tokeniser the pipeline's words end only at spaces, so its spans take in any "
          "punctuation that touches them");
    }
    if (*uses_viterbi && !model.tags.is_plain()) {
      notes.emplace_back(
          "The logits are the same there. Where their argmax is no valid sequence, such as I-PER "
          "after O, heed takes the likeliest one that is");
    }
    return notes;
  }

  Auto<bool> uses_viterbi;

 private:
  void adopt(const PublishedBert* published, bool is_frozen) {
    encoder.adopt(published, is_frozen);
    if (!is_chosen(max_length)) max_length = std::min(max_length, encoder.longest_text(published));
    if (!uses_viterbi) uses_viterbi = epochs != 0;
  }
};

class BertTagger final : public TagNetwork {
 public:
  BertTagger(const nn::Scope& scope, const PretrainedTaggerArchitecture& settings,
             datasets::Vocabulary vocabulary, const TagSet& tags)
      : settings_(settings),
        tags_(tags),
        vocabulary_(std::move(vocabulary)),
        markers_(markers_of(vocabulary_)),
        bert_(scope, settings.encoder.options(vocabulary_)),
        out_(scope / "out", *settings.encoder.embedding, tags.size()),
        transitions_(*settings.uses_viterbi ? tags.valid_transitions() : std::nullopt) {}

  TagWindow read(const WordRun& words) const override {
    const Index room = settings_.max_length;
    TagWindow window;
    for (Index first = 0, end = 0; first < words.size(); first = end) {
      do ++end;
      while (end < words.size() && end - first < room &&
             words.words[end].begin == words.words[end - 1].end);
      const WordRun unspaced{words.text, words.words.subspan(first, end - first)};
      for (std::vector<Index>& ids : subwords_of(unspaced, first > 0, vocabulary_)) {
        // A word's tag needs only its start, and some room must stay for its neighbours.
        ids.resize(std::clamp<Index>(std::ssize(ids), 1, (room + 1) / 2), vocabulary_.unknown_id());
        if (std::ssize(window.ids) + std::ssize(ids) > room) return window;
        window.ids.insert(window.ids.end(), ids.begin(), ids.end());
        window.id_counts.push_back(std::ssize(ids));
      }
    }
    return window;
  }

  Sequences emissions(std::span<const TagWindow> windows) const override {
    std::vector<Index> firsts;
    const Sequences tokens = marked(windows, firsts);
    return {logits_at(tokens, firsts), mapped(windows, &TagWindow::size)};
  }

  // To WordPiece, a word such as 4.5.1 is several words, and the pipeline of transformers reads a
  // tag at the start of each. So those learn to continue their word's tag.
  Tensor loss(std::span<const TagWindow> windows, const Sequences& tags) const override {
    std::vector<Index> rows, targets = tags.values().to_vector<Index>();
    const Sequences tokens = marked(windows, rows);
    const std::span<const Index> ids = tokens.values().data<Index>();
    Index word = 0;
    for (const TagWindow& window : windows) {
      for (const Index count : window.id_counts) {
        for (Index row = rows[word] + 1; row < rows[word] + count; ++row) {
          if (!starts_word_piece_word(ids[row])) continue;
          rows.push_back(row);
          targets.push_back(tags_.continuation(targets[word]));
        }
        ++word;
      }
    }
    return cross_entropy(logits_at(tokens, rows), tensor(targets));
  }

  std::optional<CRFScores> transitions() const override { return transitions_; }

 private:
  // The windows' ids with their markers. `firsts` gains the row of each word's first subword.
  Sequences marked(std::span<const TagWindow> windows, std::vector<Index>& firsts) const {
    Sequences tokens = sequences(
        mapped(windows, [&](const TagWindow& window) { return markers_.apply(window.ids); }));
    for (std::size_t i = 0; i < windows.size(); ++i) {
      Index row = tokens.offsets()[i] + std::ssize(markers_.prefix);
      for (const Index count : windows[i].id_counts)
        firsts.push_back(std::exchange(row, row + count));
    }
    return tokens;
  }

  // [rows, tags]
  Tensor logits_at(const Sequences& tokens, const std::vector<Index>& rows) const {
    const Tensor states = index_select(bert_(tokens).outputs.values(), 0, tensor(rows));
    return out_(dropout(states, settings_.dropout));
  }

  bool starts_word_piece_word(Index id) const {
    return vocabulary_.has_word_pieces() &&
           !vocabulary_.token(id).starts_with(vocabulary_.word_piece_options().prefix);
  }

  const PretrainedTaggerArchitecture& settings_;
  TagSet tags_;
  datasets::Vocabulary vocabulary_;
  datasets::TokenTemplate markers_;
  Bert bert_;
  nn::Linear out_;
  std::optional<CRFScores> transitions_;
};

std::unique_ptr<TagNetwork> PretrainedTaggerArchitecture::build(
    const nn::Scope& scope, const datasets::Vocabulary& vocabulary, const TagSet& tags) const {
  return std::make_unique<BertTagger>(scope, *this, vocabulary, tags);
}

}  // namespace

BundledModel pretrained_tagger_model() {
  return {"pretrained", "A published encoder such as BERT, and a tag for each word's first subword",
          defaults_of<PretrainedTaggerArchitecture>};
}

std::shared_ptr<TagModel> adopt_tagger(PublishedModel& published) {
  if (!is_encoder(published) || !published.has_head("ForTokenClassification")) return nullptr;
  PublishedBert bert = read_encoder(published);
  const std::shared_ptr settings =
      as<PretrainedTaggerArchitecture>(pretrained_tagger_model().make());
  settings->skip_training(published.name);
  const TagStart start = settings->start_from(bert, false);
  settings->passage_length = std::max<Index>(1, settings->max_length / 2);
  bert.weights.merge(bert.head_weights);
  return std::make_shared<TagModel>(ModelConfig{.task = tagging_task}, settings, *start.tags,
                                    bert.vocabulary, datasets::WordRules(), bert.weights);
}

}  // namespace heed::models
