// A small bigru-attention, with an NgramBranch beside it.
#include "models/src/pipeline/training.h"
#include "models/src/text/architecture.h"
#include "models/src/text/ngrams/ngram_table.h"

namespace heed::models {

TextArchitecture ngram_attention_architecture() {
  TextArchitecture architecture = bigru_attention_architecture();
  architecture.name = "ngram-attention";
  architecture.description =
      "A BiGRU with attention that reads weighted n-grams, and a regression on them";
  std::vector<Setting>& settings = architecture.settings;
  settings.insert(
      settings.begin(),
      {whole_setting({"ngram_order", "3", "tokens in the longest n-gram"}, 1, NgramTable::longest),
       whole_setting({"ngram_min_count", "2", "training texts that an n-gram must be in"}, 1,
                     1'000'000),
       positive_setting(
           {"ngram_cost", "0.2", "the regression's C; less keeps its weights smaller"}),
       fraction_setting({"ngram_weight", "0.3", "the regression's share of the logits"})});
  settings = with_defaults(settings, {{"embedding", "128"},
                                      {"hidden", "64"},
                                      {"layers", "1"},
                                      {"vocabulary_size", "50000"},
                                      {"embedding_init", "cooccurrence"},
                                      {"embedding_lr_scale", "0.3"},
                                      {"attention_lr_scale", "1"},
                                      {"dropout", "0.3"},
                                      {"lr", "0.003"}});
  architecture.demo_settings["epochs"] = "2";
  architecture.has_ngrams = true;
  architecture.epoch_scale = 1.5;
  return architecture;
}

}  // namespace heed::models
