// `heed embed`, and the other commands on an embedder.
#include <fmt/ranges.h>

#include "tests/cli/workplace.h"

namespace {

const std::string sample_embedder = HEED_SOURCE_DIR "/tests/samples/model-v2/pretrained-embed";
const std::string train_small_embedder =
    "train --task embed --text-column a --pair-column b --json --set from=none heads=2 layers=1 "
    "layer_dropout=0 max_positions=128 ";

// No two rows share a text. `third(row)` fills the column `name`.
std::string table_of_pairs(const std::string& name, const std::function<std::string(int)>& third) {
  std::string table = "a,b," + name + "\n";
  for (int i = 0; i < 60; ++i)
    table += fmt::format("a{0} x{1},b{0} y{1},{2}\n", i % 6, i / 6, third(i));
  return table;
}

}  // namespace

TEST_CASE("embed gives each row its vector, in every form", "[embed]") {
  const Workplace place;
  const models::Embedder model = models::Embedder::load(sample_embedder);
  const models::Lines texts{"great film", "", std::string(40, '!'), "awful"};
  const std::string embed = "embed " + sample_embedder + " ";
  place.write("in.txt", fmt::format("{}\r\n", fmt::join(texts, "\r\n")));
  std::string bytes;
  for (const models::TextVector& one : model.embed_all(texts))
    bytes.append(reinterpret_cast<const char*>(one.vector.data()), 4 * one.vector.size());

  const Outcome printed = place.heed(embed + "--json", detail::read_file(place / "in.txt"));
  CHECK_THAT(printed.err, mentions("line 3 is cut"));
  const std::vector<std::string> lines = lines_of(printed.out);
  REQUIRE(lines.size() == texts.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    CHECK(nlohmann::json::parse(lines[i]).at("vector").get<std::vector<float>>() ==
          model.embed(texts[i]).vector);
  }
  CHECK(place.heed(embed + "film --prefix 'great '").out ==
        fmt::format("{}\n", fmt::join(model.embed("great film").vector, "\t")));
  CHECK(place.heed("predict " + sample_embedder + " awful --json").out == lines[3] + "\n");
  place.write("in.csv", "id,text\n1,awful\n2,\n");
  REQUIRE(place.heed(embed + "--input in.csv --output v.jsonl").code == 0);
  CHECK(lines_of(detail::read_file(place / "v.jsonl")) == std::vector{lines[3], lines[1]});

  CHECK(place.heed(embed + "--input in.txt --output v.npy --json").json() ==
        nlohmann::json{{"output", "v.npy"}, {"rows", 4}, {"dimensions", 4}});
  const std::string array = detail::read_file(place / "v.npy");
  CHECK(array.starts_with(std::string("\x93NUMPY\x01\x00\x76\x00", 10) +
                          "{'descr': '<f4', 'fortran_order': False, 'shape': (4, 4), }"));
  CHECK(array.substr(127) == "\n" + bytes);

  place.check_refusal(embed + "a --output v.npy", 1, "--overwrite");
  place.check_refusal(embed + "a --output v.csv", 1, ".npy or .jsonl");
  place.check_refusal(embed + "--input v.jsonl --lines --output v.jsonl --overwrite", 1,
                      "the input");
  place.write("bad.txt", "good\n\xff\n");
  place.check_refusal(embed + "--input bad.txt --output v.npy --overwrite", 1, "line 2");
  CHECK(detail::read_file(place / "v.npy") == array);
  REQUIRE(place.heed(embed + "--output v.npy --overwrite").code == 0);
  CHECK_THAT(detail::read_file(place / "v.npy").substr(10), mentions("'shape': (0, 4)"));
  CHECK(file_size(place / "v.npy") == 128);
}

TEST_CASE("A text has the same bits in any batch, whichever engine multiplies", "[embed]") {
  const Workplace place;
  place.write("pairs.csv", table_of_pairs("id", [](int i) { return std::to_string(i); }));
  REQUIRE(place
              .heed(train_small_embedder +
                    "embedding=64 feed_forward=400 --epochs 0 --data pairs.csv --out m")
              .code == 0);
  std::string batch;
  for (int i = 0; i < 41; ++i) batch += "a1 x2 b3\n";
  for (const std::string variable : {"HEED_GEMM=openblas", "HEED_ISA=portable"}) {
    const std::string embed = variable + " \"$heed\" embed m --lines";
    CHECK(lines_of(place.shell(embed, batch).out) ==
          std::vector(41, lines_of(place.shell(embed, "a1 x2 b3").out).at(0)));
  }
}

TEST_CASE("Pairs with a column of scores or classes are not taken for matches", "[embed]") {
  const Workplace place;
  const std::string train = train_small_embedder + "embedding=8 feed_forward=8 --epochs 1 --data ";
  const auto grade = [](int i) { return std::to_string(i % 3); };
  place.write("usual.csv", table_of_pairs("score", grade));
  place.write("odd.csv", table_of_pairs("alike", grade));
  place.write("classes.csv",
              table_of_pairs("verdict", [](int i) { return i % 2 == 0 ? "yes" : "no"; }));
  const auto scored = place.heed(train + "usual.csv --out m").json();
  CHECK(scored["settings"]["loss"] == "cosent");
  CHECK(scored["test"]["before"].contains("spearman"));
  CHECK(exists(place / "m/report.html"));
  CHECK(place.heed("eval m --data usual.csv --json").json()["test"]["spearman"] ==
        scored["test"]["spearman"]);
  place.check_refusal(train + "odd.csv", 1, "'alike' has numbers that may be scores");
  place.check_refusal(train + "classes.csv", 1, "'verdict' has the classes");
  place.check_refusal(train + "classes.csv --label-column verdict", 1, "takes no classes");
  CHECK(place.heed(train + "odd.csv --label-column none").json()["test"].contains("mrr"));

  const auto small = place.heed("compress m --int8 --test usual.csv --out small --json").json();
  CHECK(small["after"]["pearson"] == Approx(small["before"]["pearson"].get<double>()).margin(0.05));
  CHECK(models::Model::load(place / "small").is_quantized());
  const models::Embedder model = models::Embedder::load(place / "m");
  CHECK(place.heed("predict m --input usual.csv --pair-column b --output out.jsonl").code == 0);
  CHECK(nlohmann::json::parse(lines_of(detail::read_file(place / "out.jsonl")).at(0))
            .at("predicted_cosine") == cosine(model.embed("a0 x0"), model.embed("b0 y0")));
}

TEST_CASE("Ranks compare the pairs of a whole batch, as one process does", "[embed]") {
  if (!optim::has_mpi()) return;
  const Workplace place;
  place.write("pairs.csv", table_of_pairs("score", [](int i) { return std::to_string(i % 5); }));
  // The last batch has too few pairs for three ranks.
  const std::string train = train_small_embedder +
                            "embedding=8 feed_forward=8 optimizer=sgd lr=0.01 clip=0 batch_size=29 "
                            "--epochs 2 --data pairs.csv --validation pairs.csv --test pairs.csv " +
                            GENERATE("", "--label-column none");
  const auto one = place.heed(train + " --out one").json();
  const auto three =
      place
          .shell(fmt::format("'{}/tests/support/mpirun' -n 3 \"$heed\" {} --out three",
                             HEED_SOURCE_DIR, train))
          .json();
  REQUIRE(one["best_epoch"] > 0);
  CHECK(three["train_tokens"] == one["train_tokens"]);
  check_agree(tensors_of(load_safetensors(place / "three/model.safetensors")),
              tensors_of(load_safetensors(place / "one/model.safetensors")), 1e-5);
}

TEST_CASE("embed names the files of a folder", "[embed]") {
  const Workplace place;
  create_directories(place / "in");
  place.write("in/a.txt", "great film");
  const auto line = place.heed("embed " + sample_embedder + " --input in --json").json();
  CHECK(line["file"] == "in/a.txt");
  CHECK(line["vector"].get<std::vector<float>>() ==
        models::Embedder::load(sample_embedder).embed("great film").vector);
}

TEST_CASE("embed says when it cannot read a text", "[embed]") {
  const auto warning = [](const std::string& text) {
    return Workplace().heed("embed '" + std::string(sample_embedder) + "' " + text).err;
  };
  CHECK_THAT(warning("😀"), mentions("tokens that the model does not know"));
  CHECK(warning("great").empty());
}

TEST_CASE("The embedding demo learns to find paraphrases", "[embed]") {
  const auto demo = Workplace().heed("demo --task embed --limit 400 --epochs 6 --json").json();
  CHECK(demo["data"] == "generated-paraphrases");
  CHECK(demo["test"]["before"]["spearman"] < 0.5);
  CHECK(demo["test"]["spearman"] > 0.7);
  CHECK(demo["predictions"].size() == 4);
}
