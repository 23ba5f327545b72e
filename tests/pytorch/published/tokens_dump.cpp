// Prints what a published tokeniser makes of a JSON list of texts, for tokens.py to compare, and
// writes the tokeniser to a folder as transformers and as heed store it.
//   tokens_dump MODEL TEXTS.json FOLDER
#include <heed/core/detail/files.h>
#include <heed/datasets/published_tokenizer.h>

#include <ctime>
#include <nlohmann/json.hpp>

using namespace heed;

namespace {

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

datasets::PublishedTokenizer tokenizer_of(const std::string& model) {
  datasets::ModelFiles files(model);
  return datasets::read_tokenizer(files);
}

nlohmann::json dumped(const std::string& model, const std::vector<std::string>& texts,
                      const std::filesystem::path& folder) {
  nlohmann::json result;
  const datasets::PublishedTokenizer tokenizer = tokenizer_of(model);
  const datasets::Vocabulary& vocabulary = tokenizer.vocabulary;
  const double start = cpu_seconds();
  for (const std::string& text : texts) vocabulary.encode_with_offsets(text);
  result["seconds_to_encode"] = cpu_seconds() - start;

  datasets::write_tokenizer(tokenizer, folder);
  vocabulary.save(folder / "vocabulary.json");
  const datasets::Vocabulary copies[] = {tokenizer_of(folder).vocabulary,
                                         datasets::Vocabulary::load(folder / "vocabulary.json")};
  for (const std::string& text : texts) {
    const std::vector<Index> ids = vocabulary.encode(text);
    const std::vector<datasets::EncodedToken> tokens = vocabulary.encode_with_offsets(text);
    for (const datasets::Vocabulary& copy : copies) {
      if (copy.encode_with_offsets(text) != tokens) throw Error("a copy differs on {}", text);
    }
    nlohmann::json offsets = nlohmann::json::array();
    for (const datasets::EncodedToken& token : tokens) offsets.push_back({token.begin, token.end});
    result["texts"].push_back(
        {{"ids", ids}, {"offsets", offsets}, {"text", vocabulary.decode(ids)}});
  }
  const datasets::TokenTemplate& markers = vocabulary.token_template();
  const datasets::SpecialIds& special = vocabulary.special_ids();
  result.update({{"prefix", markers.prefix},
                 {"separator", markers.separator},
                 {"suffix", markers.suffix},
                 {"second_type", markers.second_type},
                 {"padding", special.padding.value_or(-1)},
                 {"end", special.end.value_or(-1)},
                 {"max_length", tokenizer.max_length}});
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw Error("usage: tokens_dump MODEL TEXTS.json FOLDER");
  const std::vector<std::string> texts = nlohmann::json::parse(detail::read_file(argv[2]));
  fmt::print("{}\n", dumped(argv[1], texts, argv[3])
                         .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
