// Times a whole model from text to answer, for compare_int8.py, and prints one JSON line.
//
//     heed-bench-inference embed MODEL f32|int8 TEXTS BATCH VECTORS.npy
//     heed-bench-inference generate MODEL f32|int8 TOKENS
#include <heed/core/detail/files.h>
#include <heed/datasets/vector_writer.h>
#include <heed/models/embedder.h>
#include <heed/models/language_model.h>

#include <chrono>
#include <sstream>

namespace heed::bench {
namespace {

using Clock = std::chrono::steady_clock;

void print_rate(Index count, Clock::time_point start) {
  const std::chrono::duration<double> seconds = Clock::now() - start;
  fmt::print("{{\"per_second\": {:.1f}}}\n", static_cast<double>(count) / seconds.count());
}

void time_embedding(const models::Embedder& model, const std::string& path, std::size_t batch,
                    const std::string& out) {
  std::vector<std::vector<std::string>> batches;
  std::istringstream lines(detail::read_file(path));
  for (std::string line; std::getline(lines, line); batches.back().push_back(line)) {
    if (batches.empty() || batches.back().size() == batch) batches.emplace_back();
  }
  model.embed_all(batches.at(0));
  std::vector<models::TextVector> vectors;
  const auto start = Clock::now();
  for (const auto& texts : batches)
    std::ranges::move(model.embed_all(texts), std::back_inserter(vectors));
  print_rate(std::ssize(vectors), start);
  datasets::VectorWriter file(out, model.dimensions(), {.overwrite = true});
  for (const models::TextVector& one : vectors) file.write(one.vector);
  file.commit();
}

void time_generation(const models::LanguageModel& model, Index tokens) {
  model.generate("Once", {.max_tokens = 2});
  const auto start = Clock::now();
  print_rate(std::ssize(model.generate("Once", {.max_tokens = tokens, .temperature = 0}).tokens),
             start);
}

}  // namespace
}  // namespace heed::bench

int main(int argc, char** argv) {
  using namespace heed;
  try {
    const std::vector<std::string> given(argv + 1, argv + argc);
    if (given.empty() || given.size() != (given[0] == "embed" ? 6 : 4))
      throw Error(
          "give embed MODEL f32|int8 TEXTS BATCH VECTORS.npy, or generate MODEL f32|int8 TOKENS");
    const models::LoadOptions options{.int8 = given[2] == "int8"};
    if (given[0] == "embed") {
      bench::time_embedding(models::Embedder::load(given[1], options), given[3],
                            std::stoul(given[4]), given[5]);
    } else {
      bench::time_generation(models::LanguageModel::load(given[1], options), std::stol(given[3]));
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heed-bench-inference: %s\n", error.what());
    return 1;
  }
}
