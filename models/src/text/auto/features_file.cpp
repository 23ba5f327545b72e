// The file of a linear model's n-grams, and of where its weights belong.
#include <heed/core/creation.h>

#include <numeric>

#include "core/internal/safetensors_file.h"
#include "models/src/text/auto/auto.h"
#include "nn/internal/stored_state.h"

namespace heed::models {
namespace {

constexpr detail::StoredFormat features_format{"heed-features", 1};
constexpr int highest_word_order = 8;

template <class Numbers>
Tensor whole_numbers(const Numbers& numbers) {
  return tensor(std::vector<Index>(numbers.begin(), numbers.end()));
}

}  // namespace

void save_features(const std::filesystem::path& path, const sparse::LinearModel& layout,
                   const PublishedBert* encoder) {
  const sparse::Vectorizer::State& state = layout.vectorizer.state();
  const sparse::FeatureOptions& options = state.options;
  std::vector<Index> sizes(layout.starts.size() - 1);
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = layout.starts[i + 1] - layout.starts[i];
  Metadata metadata = features_format.metadata();
  metadata["options"] =
      Json{{"texts", state.texts},
           {"word_order", options.word_order},
           {"characters", options.characters},
           {"unspaced", options.unspaced},
           {"pairs", options.pairs},
           {"negates_characters", options.negates_characters},
           {"idf_power", options.idf_power},
           {"encoder", encoder != nullptr ? sentence_model_json(*encoder) : Json()}}
          .dump();
  save_safetensors(path,
                   {{"keys", whole_numbers(state.keys)},
                    {"texts", whole_numbers(state.document_counts)},
                    {"sizes", tensor(sizes)},
                    {"units", whole_numbers(layout.units)}},
                   metadata, {.narrow_integers = true});
}

sparse::LinearModel load_features(const detail::InputFile& file, Json& encoder) {
  detail::SafetensorsFile stored = detail::read_safetensors(file);
  features_format.check(stored.metadata, file.path());
  std::optional<sparse::LinearModel> model;
  blaming_config(file.path(), [&] {
    const auto list = [&](const char* name, bool is_count = true) {
      const Tensor& numbers = stored.tensors[name];
      if (!numbers.defined() || numbers.dtype() != DType::i64) throw Error("it lacks '{}'", name);
      const std::span<const Index> all = numbers.data<Index>();
      if (is_count && !std::ranges::all_of(all, [](Index n) { return n >= 0 && n <= INT32_MAX; }))
        throw Error("'{}' is out of range", name);
      return all;
    };
    const auto keys = list("keys", false), texts = list("texts"), sizes = list("sizes"),
               units = list("units");
    const Json json = Json::parse(stored.metadata["options"]);
    encoder = json.at("encoder");
    const sparse::FeatureOptions options{
        json.at("word_order"),
        json.at("characters"),
        json.at("unspaced"),
        json.at("pairs"),
        json.at("negates_characters"),
        json.at("idf_power"),
        encoder.is_null() ? 0 : encoder.at("embedding").get<Index>()};
    const Index text_count = json.at("texts");
    if (options.word_order < 1 || options.word_order > highest_word_order ||
        options.vector_size < 0 || options.vector_size > std::ssize(sizes) || text_count < 0 ||
        text_count > INT32_MAX)
      throw Error("its options are out of range");
    if (std::ranges::any_of(texts, [&](Index count) { return count > text_count; }))
      throw Error("an n-gram is in more texts than there were");
    model = sparse::LinearModel{
        sparse::Vectorizer(
            {options, text_count, {keys.begin(), keys.end()}, {texts.begin(), texts.end()}}),
        {0},
        {units.begin(), units.end()}};
    std::partial_sum(sizes.begin(), sizes.end(), std::back_inserter(model->starts));
    if (std::ssize(sizes) != model->vectorizer.columns() ||
        model->starts.back() != std::ssize(units))
      throw Error("its sizes disagree");
  });
  return std::move(*model);
}

}  // namespace heed::models
