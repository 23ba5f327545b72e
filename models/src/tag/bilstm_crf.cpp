// The tagger of Lample et al. (2016), with the character convolution of Ma and Hovy (2016).
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/nn/conv1d.h>
#include <heed/nn/embedding.h>
#include <heed/nn/linear.h>
#include <heed/nn/lstm.h>

#include "models/src/pipeline/training.h"
#include "models/src/tag/tag_model.h"

namespace heed::models {
namespace {

using datasets::detail::Letter;

// Of a longer word, the network reads both ends.
constexpr Index most_letters_of_a_word = 32;
// A word such as "Bonn-based" is several of the vocabulary's tokens, and gets their mean vector.
constexpr Index most_tokens_of_a_word = 6;
// A CRF's time and memory grow as the square of their number.
constexpr Index most_labels_for_a_crf = 100;
// A shape is the kinds of a word's first three runs of characters, as Xx, X.X or d-d.
constexpr Index runs_in_a_shape = 3;
constexpr Index word_shapes = (Letter::kinds + 1) * (Letter::kinds + 1) * (Letter::kinds + 1);

std::string with_zeros_for_digits(std::string_view word) {
  std::string text(word);
  std::ranges::replace_if(
      text, [](char letter) { return letter >= '1' && letter <= '9'; }, '0');
  return text;
}

Index shape_of_word(std::span<const Letter> letters) {
  Index shape = 0, runs = 0;
  for (std::size_t i = 0; i < letters.size() && runs < runs_in_a_shape; ++i) {
    if (i > 0 && letters[i].kind == letters[i - 1].kind) continue;
    shape = shape * (Letter::kinds + 1) + 1 + letters[i].kind;
    ++runs;
  }
  return shape;
}

struct BiLstmCrfArchitecture : TagArchitecture {
  BiLstmCrfArchitecture() {
    max_length = 256;
    dropout = 0.5;
    lr = 0.004;
    clip = 5;
    epoch_scale = 3;
  }

  void declare(SettingList& list) override {
    list.add_shape("embedding", embedding, integers(1, 4096), "the width of the word vectors");
    list.add("vocabulary_size", vocabulary_size, integers(3, 100'000'000),
             "the most frequent tokens to know")
        .prepares_model();
    list.add_shape("characters", characters, integers(1, 1 << 21),
                   "character vectors, which code points share modulo this");
    list.add_shape("character_embedding", character_embedding, integers(1, 4096),
                   "their width, and that of a word's shape");
    list.add_shape("filters", filters, integers(1, 4096), "of the convolution over characters");
    list.add_shape("filter_width", filter_width, integers(1, 32), "its characters at a time");
    list.add_shape("hidden", hidden, integers(1, 4096), "units in each direction");
    list.add_shape("layers", layers, integers(1, 16), "of the LSTM");
    list.add_shape("crf", has_crf, off_or_on(),
                   "whether it learns scores for neighbouring tags; on for up to 100 labels")
        .was("on");
    list.add("word_dropout", word_dropout, fractions(),
             "the share of words hidden in training, so that it learns from spelling and context");
    list.add("rare_word_dropout", rare_word_dropout, non_negative_numbers(),
             "a: a word that occurs n times is also hidden with probability a / (a + n)");
    TagArchitecture::declare(list);
  }

  void check_with(const TrainOptions& options) const override { check_vector_options(options); }

  void use_demo_sizes() override {
    embedding = filters = hidden = 32;
    character_embedding = 16;
    characters = 256;
    lr = 0.01;
    dropout = 0.2;
    epochs = 3;
  }

  TagStart prepare(const datasets::TaggedDataset& train, const TrainOptions& options,
                   const TagModel* earlier) override {
    Lines texts(train.size());
    for (Index i = 0; i < train.size(); ++i) {
      for (const datasets::ByteRange& token : train.tokens[i])
        texts[i] += with_zeros_for_digits(token.in(train.texts[i])) + " ";
    }
    const auto own = datasets::Vocabulary::build(texts, {.max_size = vocabulary_size});
    TagStart start{earlier != nullptr ? earlier->vocabulary.extended(own) : own};
    if (!options.vectors.empty()) add_vectors(start, options, earlier);
    return start;
  }

  std::unique_ptr<TagNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                    const TagSet& tags) const override;
  void adapt_to_labels(Index labels) override {
    if (!has_crf) has_crf = labels <= most_labels_for_a_crf;
  }
  std::string_view prefixes() const override { return *has_crf ? "BIES" : "BI"; }
  Lines word_vector_scopes() const override { return {"embed"}; }
  double share_hidden(Index count) const override {
    const auto times = static_cast<double>(count);
    return 1 - (1 - word_dropout) * times / (rare_word_dropout + times);
  }

  Index embedding = 100, vocabulary_size = 100'000;
  Index characters = 2048, character_embedding = 32, filters = 128, filter_width = 3;
  Index hidden = 128, layers = 1;
  Auto<bool> has_crf;
  double word_dropout = 0.1, rare_word_dropout = 1;

 private:
  // An earlier model's tokens keep the vectors that they have.
  void add_vectors(TagStart& start, const TrainOptions& options, const TagModel* earlier) {
    const bool is_settled = is_chosen(embedding) || earlier != nullptr;
    const datasets::WordVectors words = read_first_vectors(
        options, start.vocabulary, is_settled ? Auto<Index>(embedding) : std::nullopt);
    const Index width = words.vectors.size(1);
    const Index found = std::count(words.found.begin(), words.found.end(), true);
    embedding = width;
    start.identity[identity_keys::vectors] = checksum_of({{"vectors", words.vectors}});
    start.adopt_weights = [=](TagModel& model) {
      copy_found_vectors(words, model.parameters.at("embed.weight"),
                         earlier != nullptr ? earlier->vocabulary.size() : 0);
      model.report.plan.summary.push_back(
          fmt::format("Vectors: {} of the file's {} are in the vocabulary; embedding={}",
                      detail::grouped(found), detail::grouped(words.words_in_file), width));
    };
  }
};

class BiLstmCrf final : public TagNetwork {
 public:
  BiLstmCrf(const nn::Scope& scope, const BiLstmCrfArchitecture& sizes,
            datasets::Vocabulary vocabulary, const TagSet& tags)
      : sizes_(sizes),
        vocabulary_(std::move(vocabulary)),
        embed_(scope / "embed", vocabulary_.size(), sizes.embedding,
               {.weight_init = nn::uniform(-0.05, 0.05)}),
        characters_(scope / "characters", sizes.characters, sizes.character_embedding, small()),
        kinds_(scope / "kinds", Letter::kinds, sizes.character_embedding, small()),
        shapes_(scope / "shapes", word_shapes, sizes.character_embedding, small()),
        convolution_(scope / "convolution", sizes.character_embedding, sizes.filters,
                     sizes.filter_width, {.padding = Padding::same}),
        lstm_(scope / "lstm", sizes.embedding + sizes.filters + sizes.character_embedding,
              sizes.hidden,
              {.layers = sizes.layers,
               .bidirectional = true,
               .dropout = sizes.layers > 1 ? sizes.dropout : 0}),
        out_(scope / "out", 2 * sizes.hidden, tags.size()) {
    if (*sizes.has_crf) {
      crf_.emplace(scope / "crf", tags.size(), tags.constraints());
    } else {
      valid_transitions_ = tags.valid_transitions();
    }
  }

  TagWindow read(const WordRun& words) const override {
    TagWindow window;
    for (Index i = 0; i < std::min(words.size(), sizes_.max_length); ++i) {
      std::vector<Index> ids = vocabulary_.encode(with_zeros_for_digits(words[i]));
      ids.resize(std::clamp<Index>(std::ssize(ids), 1, most_tokens_of_a_word),
                 vocabulary_.unknown_id());
      window.ids.insert(window.ids.end(), ids.begin(), ids.end());
      window.id_counts.push_back(std::ssize(ids));
      std::vector<Letter> letters = datasets::detail::letters_of(words[i]);
      if (constexpr Index half = most_letters_of_a_word / 2; std::ssize(letters) > 2 * half)
        letters.erase(letters.begin() + half, letters.end() - half);
      window.letters.insert(window.letters.end(), letters.begin(), letters.end());
      window.letter_counts.push_back(std::ssize(letters));
    }
    return window;
  }

  Sequences emissions(std::span<const TagWindow> windows) const override {
    std::vector<Index> ids, id_counts, characters, kinds, letter_counts, shapes;
    for (const TagWindow& window : windows) {
      std::ranges::copy(window.ids, std::back_inserter(ids));
      std::ranges::copy(window.id_counts, std::back_inserter(id_counts));
      for (const Letter& letter : window.letters) {
        characters.push_back(letter.folded % sizes_.characters);
        kinds.push_back(letter.kind);
      }
      std::span<const Letter> rest = window.letters;
      for (const Index count : window.letter_counts) {
        letter_counts.push_back(count);
        shapes.push_back(shape_of_word(rest.first(count)));
        rest = rest.subspan(count);
      }
    }
    const Sequences letters(characters_(tensor(characters)) + kinds_(tensor(kinds)), letter_counts);
    const Tensor words = cat({mean(embed_(Sequences(tensor(ids), id_counts))),
                              max(convolution_(letters)), shapes_(tensor(shapes))},
                             1);
    const Sequences sentences(dropout(words, sizes_.dropout), mapped(windows, &TagWindow::size));
    return out_(dropout(lstm_(sentences).outputs, sizes_.dropout));
  }

  Tensor loss(std::span<const TagWindow> windows, const Sequences& tags) const override {
    const Sequences scores = emissions(windows);
    return crf_ ? crf_->loss(scores, tags) : cross_entropy(scores, tags);
  }
  std::optional<CRFScores> transitions() const override {
    return crf_ ? crf_->scores() : valid_transitions_;
  }

 private:
  static nn::EmbeddingOptions small() { return {.weight_init = nn::normal(0, 0.3)}; }

  const BiLstmCrfArchitecture& sizes_;
  datasets::Vocabulary vocabulary_;
  nn::Embedding embed_, characters_, kinds_, shapes_;
  nn::Conv1D convolution_;
  nn::LSTM lstm_;
  nn::Linear out_;
  std::optional<nn::CRF> crf_;
  std::optional<CRFScores> valid_transitions_;  // In its place.
};

std::unique_ptr<TagNetwork> BiLstmCrfArchitecture::build(const nn::Scope& scope,
                                                         const datasets::Vocabulary& vocabulary,
                                                         const TagSet& tags) const {
  return std::make_unique<BiLstmCrf>(scope, *this, vocabulary, tags);
}

}  // namespace

BundledModel bilstm_crf_model() {
  return {"bilstm-crf", "Words and their characters, a bidirectional LSTM and a CRF",
          defaults_of<BiLstmCrfArchitecture>};
}

}  // namespace heed::models
