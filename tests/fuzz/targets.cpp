#include "tests/fuzz/targets.h"

#include <heed/core/detail/files.h>

#include <cstring>
#include <sstream>

#include "datasets/src/io/compression.h"
#include "models/src/store/model_files.h"
#include "tests/datasets/sounds.h"
#include "tests/datasets/workbooks.h"
#include "tests/frozen/samples.h"
#include "tests/models/tiny_bert.h"
#include "tests/support/numbers.h"
#include "tests/support/scratch.h"

namespace heed::testing {
namespace {

namespace fs = std::filesystem;

const std::string any_text = "It’s not BAD, Dr. X!<br />很好看 é 1.5";

std::string sample_bytes(const fs::path& name) { return detail::read_file(samples / name); }

const ScratchFolder& fuzz_folder() {
  static const ScratchFolder folder;
  return folder;
}

// The header's length follows its edits, which few would otherwise get past.
std::string with_header_length(std::string bytes, const std::string& seed) {
  std::uint64_t length = 0;
  if (bytes.size() < sizeof length) return bytes;
  std::memcpy(&length, seed.data(), sizeof length);
  length += bytes.size() - seed.size();
  std::memcpy(bytes.data(), &length, sizeof length);
  return bytes;
}

// So does any checksum that the folder's config has for the file.
void renew_checksum(const fs::path& original, const fs::path& edited) {
  const fs::path path = edited.parent_path() / "config.json";
  if (edited == path || !exists(path)) return;
  std::string config = detail::read_file(path);
  const std::string before = models::file_checksum(original);
  if (const std::size_t at = config.find(before); at != std::string::npos)
    std::ofstream(path) << config.replace(at, before.size(), models::file_checksum(edited));
}

// The input's first byte picks one of `files`, each a folder and a file in it, and the rest stands
// in for that file.
FuzzTarget in_sample_folders(std::string name,
                             const std::vector<std::pair<fs::path, fs::path>>& files,
                             void (*open)(const fs::path& folder)) {
  std::vector<std::string> originals, seeds;
  for (const auto& [folder, file] : files) {
    originals.push_back(sample_bytes(folder / file));
    seeds.push_back(static_cast<char>(seeds.size()) + originals.back());
  }
  return {std::move(name), seeds, [=](const std::string& bytes) {
            const std::size_t choice = static_cast<unsigned char>(bytes[0]) % files.size();
            const auto& [folder, file] = files[choice];
            const fs::path copy = fuzz_folder() / folder.filename().string();
            remove_all(copy);
            fs::copy(samples / folder, copy, fs::copy_options::recursive);
            std::ofstream(copy / file, std::ios::binary)
                << (file.extension() == ".safetensors"
                        ? with_header_length(bytes.substr(1), originals[choice])
                        : bytes.substr(1));
            renew_checksum(samples / folder / file, copy / file);
            open(copy);
          }};
}

void answer_from(const fs::path& folder) { SampleModel(folder).answer(); }

void resume_from(const fs::path& folder) {
  static const models::Settings settings = SampleModel(samples / "model-v1/cnn").settings();
  train_sample({"cnn", settings, 0, {.folder = folder, .resume = true}});
}

// A model reads its record of rows only when it is asked for it.
void split_by_record(const fs::path& folder) {
  static const datasets::TextSplits data = datasets::read_texts(samples / "run-v1/texts.csv");
  const datasets::RowRecord record = models::Model::load(folder).record();
  datasets::unseen_rows(data.train, record);
  datasets::prepare_splits(data, {.record = record});
}

// An encoder and a language model, in the layout of the transformers library.
std::vector<std::pair<fs::path, fs::path>> published_files() {
  static const TinyBert encoder("roberta");
  const fs::path decoder = fuzz_folder() / "exported/decoder";
  if (!exists(decoder)) models::Model::load(samples / "model-v2/gpt").export_to(decoder);
  return {{encoder.path(), "config.json"},    {encoder.path(), "tokenizer_config.json"},
          {encoder.path(), "vocab.txt"},      {encoder.path(), "model.safetensors"},
          {decoder, "config.json"},           {decoder, "tokenizer_config.json"},
          {decoder, "generation_config.json"}};
}

void answer_from_published(const fs::path& folder) {
  const auto model = models::Model::load(folder);
  models::AnswerOptions options;
  if (model.task() != models::text_task) options.max_tokens = 2;
  model.answer({"so great"}, options);
}

void read_tensors(const std::string& bytes) {
  const fs::path file = fuzz_folder().write("tensors", bytes);
  const NamedTensors tensors = load_safetensors(file);
  save_safetensors(file, tensors, load_safetensors_metadata(file));
  if (load_safetensors(file).size() != tensors.size()) std::abort();
}

void read_vocabulary(const std::string& bytes) {
  const fs::path file = fuzz_folder().write("vocabulary.json", bytes);
  if (bytes.find("heed-codecs") == std::string::npos) {
    const auto vocabulary = datasets::Vocabulary::load(file);
    for (const Index id : vocabulary.encode(any_text)) vocabulary.token(id);
    return vocabulary.save(file);
  }
  const auto codecs = datasets::Codecs::load(file);
  const datasets::Codec& codec = codecs.source ? *codecs.source : codecs.target;
  codec.decode(codec.encode(codec.conformed(any_text)));
  codecs.save(file);
}

void read_tokenizer_json(const std::string& bytes) {
  const auto vocabulary = datasets::Vocabulary::of_tokenizer_json(bytes);
  vocabulary.encode_with_offsets(any_text);
  vocabulary.decode(vocabulary.token_template().apply(vocabulary.encode(any_text)));
  datasets::Vocabulary::of_tokenizer_json(vocabulary.tokenizer_json());
}

std::vector<std::string> tokenizer_json_seeds() {
  std::vector<std::string> seeds{R"({"normalizer": {"type": "Sequence", "normalizers": [
      {"type": "Precompiled", "precompiled_charsmap": "CAAAAAAAAAAAAAAAYQA="}, {"type": "NFKC"},
      {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}, {"type": "Strip"}]},
    "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"},
    "decoder": {"type": "Metaspace", "replacement": "▁"},
    "model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0], ["▁", -1], ["a", -2]]}})"};
  for (const char* sample : {"word-pieces-v2.json", "vocabulary-v3.json"})
    seeds.push_back(datasets::Vocabulary::parse(sample_bytes(sample), sample).tokenizer_json());
  return seeds;
}

// The first byte picks the file's name and the reader.
void read_table(const std::string& bytes) {
  const auto choice = static_cast<unsigned char>(bytes[0]);
  const fs::path file = fuzz_folder().write(
      std::array{"a.csv", "a.tsv", "a.jsonl", "a.txt"}[choice % 4], bytes.substr(1));
  const std::string encoding = std::array{"", "", "gb18030", "utf-16le"}[choice / 16 % 4];
  switch (choice / 4 % 4) {
    case 0:
      datasets::Vocabulary::build(datasets::read_texts(file, {.encoding = encoding}).train);
      break;
    case 1:
      datasets::read_texts(
          file, {.encoding = encoding, .multi_label = choice < 64, .numeric_labels = choice >= 64});
      break;
    case 2:
      datasets::Codec::build(datasets::read_pairs(file, {.encoding = encoding}).train.targets);
      break;
    default:
      datasets::prepare_splits(datasets::read_corpus(file, {.encoding = encoding}));
      datasets::read_unlabelled(file, {.encoding = encoding});
  }
}

// The first byte picks the file's name, the columns and the kind of label.
void read_label_columns(const std::string& bytes) {
  const auto choice = static_cast<unsigned char>(bytes[0]);
  const fs::path file = fuzz_folder().write(choice % 2 == 0 ? "a.csv" : "a.jsonl", bytes.substr(1));
  const std::array columns{"t1,t2", "t1,predicted_label", "t1,t2,predicted_label", "t1"};
  datasets::prepare_splits(datasets::read_texts(file, {.label_column = columns[choice / 2 % 4],
                                                       .multi_label = choice / 8 % 3 == 0,
                                                       .numeric_labels = choice / 8 % 3 == 1}));
}

std::vector<std::string> label_column_seeds() {
  return {"\x18text,t1,t2\na,1,0\nb,y,x\nTotal,3,1\n", "\x18text,t1,t2\na,1,p\nb,q,\n",
          "\x04text,t1,t2,predicted_label\na,1,0,t2\nb,,,t1|x\n",
          "\x03{\"text\": \"a\", \"t1\": [1]}\n{\"text\": \"b\", \"predicted_label\": [2]}\n",
          "\x0atext,t1,predicted_label\na,\"$1,200.5\",\nb,,2\n"};
}

// The first byte picks the file's name and the reader.
void read_text_pair_table(const std::string& bytes) {
  const auto choice = static_cast<unsigned char>(bytes[0]);
  const fs::path file =
      fuzz_folder().write(std::array{"a.csv", "a.txt"}[choice % 2], bytes.substr(1));
  if (choice / 2 % 4 == 3) {
    datasets::RowReader reader(file, {.content = datasets::RowContent::text_pairs});
    while (!reader.next().empty()) continue;
    return;
  }
  const std::array<datasets::TextReadOptions, 3> options{
      {{.text_pairs = true},
       {.no_labels = true, .text_pairs = true},
       {.text_column = "2", .label_column = "1", .pair_column = "3"}}};
  datasets::prepare_splits(datasets::read_texts(file, options[choice / 2 % 4]));
}

std::vector<std::string> text_pair_seeds() {
  const std::string named = "premise,hypothesis,label\n\"a,\nb\",c,yes\nd,e,no\n";
  const std::string ragged = "1\t\"a\tb\"\n2\tc\td\te\tf\n1\tg\th\ti\tj\n2\tk\tl\n1\tm\tn\n";
  const std::string object = "{\"query\": \"a\", \"passage\": \"b\", \"label\": 1}\n";
  std::vector<std::string> seeds{named,  object, named, "a\tb\nc\td\n",
                                 ragged, ragged, named, "a\tb\nc\t\n"};
  for (std::size_t choice = 0; choice < seeds.size(); ++choice)
    seeds[choice].insert(0, 1, static_cast<char>(choice));
  return seeds;
}

std::vector<std::string> table_seeds() {
  const std::array<std::string, 4> forms{
      "\xef\xbb\xbfsep=;\r\nMy title;\r\n\"text\";label\r\n\"a \"\"b\"\"\nc\";pos\r\n很好;neg\r\n",
      "text\tlabel\n\"a\tpos\nb\tneg\n",
      "{\"text\": \"a\\u00e9\", \"label\": 1}\n{\"text\": \"b\", \"label\": true, \"x\": {\"y\": "
      "[1]}}\n",
      "__label__a one\ttwo\n__label__b three\tfour\n"};
  std::vector<std::string> seeds(16);
  for (std::size_t choice = 0; choice < seeds.size(); ++choice)
    seeds[choice] = static_cast<char>(choice) + forms[choice % 4];
  seeds[10] = "\x0a{\"source\": \"a\", \"target\": \"b\"}\n";
  seeds.emplace_back("\x44text;score\na;-2,5\nb;1e-3\nc;NA\nTotal;-2,499\n");
  // As Label Studio and Prodigy export them.
  seeds.emplace_back(
      "\x04"
      R"(text,label)"
      "\n"
      R"(a,"{""choices"": [""x"", ""y""]}")"
      "\nb,x\n");
  seeds.emplace_back(
      "\x06"
      R"({"text": "a", "label": {"choices": ["x", "y"]}, "answer": "accept"})"
      "\n"
      R"({"text": "b", "label": "x", "answer": "reject"})");
  return seeds;
}

// The first byte picks the file's name and the reader. A sheet's XML goes into a sound workbook.
void read_document(const std::string& bytes) {
  const auto choice = static_cast<unsigned char>(bytes[0]);
  const fs::path file =
      fuzz_folder().write(std::array{"a.json", "a", "a.xlsx", "a"}[choice % 4], bytes.substr(1));
  if (choice % 4 == 2) {
    datasets::detail::PackedFile zip(file, "zip");
    for (const auto& [path, xml] :
         Book{{{"A", bytes.substr(1)}}, "<si><r><t>label</t></r></si>"}.members()) {
      zip.start_member(path);
      zip.write(xml);
    }
    zip.commit();
  }
  switch (choice / 4 % 4) {
    case 0: datasets::read_texts(file, {.multi_label = true}); break;
    case 1: datasets::read_texts(file); break;
    case 2: datasets::read_pairs(file); break;
    default: datasets::RowReader(file).next();
  }
}

std::vector<std::string> document_seeds() {
  std::vector<std::string> seeds;
  const auto add = [&](int name, const std::string& bytes) {
    const std::string seed = static_cast<char>(name + 4 * (seeds.size() % 4)) + bytes;
    // A format that this build lacks has no seed.
    if (error_of([&] { read_document(seed); }).find("built without") == std::string::npos)
      seeds.push_back(seed);
  };
  add(0,
      R"json([{"text": "a", "label": "array([np.str_('\\x61'), u'b'], dtype=object)"}, {"text": "b", "label": "c#d"}])json");
  add(0, R"({"train": [["a", 1.0], ["b", NaN]], "test": {"text": ["c"], "label": ["1e+0"]}})");
  add(0, "{\n\"columns\": [\"text\", \"label\"], \"data\": [[\"a\", true]]}");
  add(0, R"({"text": {"0": "a", "1": "b"}, "label": {"0": 1, "1": 2}})");
  add(2, "<row r='2'>" + text_cell("text") + "<c r='C2' t='s'><v>0</v></c></row><row>" +
             text_cell("a_x000A_b") + "<c r='C3' s='2'><f>A1</f><v>45351.5</v></c></row>");
  for (const char* name : {"b.xlsx", "b.parquet", "b.csv.xz", "b.csv.bz2", "b.jsonl.zst"}) {
    datasets::RowReader reader(fuzz_folder().write("b.csv", "text,label\na,x\n"));
    const std::string failure = error_of([&] {
      datasets::RowWriter writer(fuzz_folder() / name, reader, {"scores"}, {.overwrite = true});
      writer.write(reader.next()[0], {std::vector<double>{0.5, 1}});
      writer.commit();
    });
    if (failure.find("built without") == std::string::npos)
      add(1, detail::read_file(fuzz_folder() / name));
  }
  return seeds;
}

// The first byte picks the reader.
void read_tagged_file(const std::string& bytes) {
  if (bytes[0] % 2 == 1) {
    const std::string text = bytes.substr(1);
    const auto words = datasets::split_words(
        text, {(bytes[0] & 2) != 0, (bytes[0] & 4) != 0, (bytes[0] & 8) != 0});
    datasets::split_sentences(text, words);
    return;
  }
  fuzz_folder().write("tagged/label.json", R"({"O": 0, "B-A": 1})");
  const auto data = datasets::read_tagged(fuzz_folder().write("tagged/a", bytes.substr(1))).train;
  try {
    validate(data);
  } catch (const Error&) {
    std::abort();  // The reader has let a fault through.
  }
  word_rules_of(data);
}

std::vector<std::string> tagged_seeds() {
  return {
      "0-DOCSTART- O O\n\nAda N I-PER\n# # O\n\t\nBob N B-PER\n",
      ("0# text = del\n1-2\tdel\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
       "1\tde\t_\tADP\t_\t_\t0\t_\t_\t_\n2\tel\t_\tDET\t_\t_\t1\t_\t_\t_\n"),
      "0sentence,word,tag\n1,Ada,PER\n,\",\",O\n",
      R"(0{"tokens": ["Ada", "sings"], "tags": [1, 0]})",
      R"(0{"text": "Zoë's café", "spans": [[0, 2, "A"], {"start": 6, "end": 10, "label": "B"}]})",
      (R"(0[{"data": {"text": "Ada sings"}, "annotations": [{"was_cancelled": true}, )"
       R"({"result": [{"value": {"start": 0, "end": 3, "labels": ["A"]}}]}]}])"),
      (R"(0{"text": "Ada", "spans": [{"start": 0, "end": 3, "label": "A"}], "answer": "accept"})"
       "\n"
       R"({"text": "Bob", "spans": [], "answer": "ignore"})"),
      "1" + any_text + " @a https://b.example can't U.S. 👍🏽"};
}

void read_vectors(const std::string& bytes) {
  static const auto vocabulary = datasets::Vocabulary::build({{"café cat dog"}, {0}, {"a"}});
  datasets::read_word_vectors(fuzz_folder().write("vectors", bytes), vocabulary);
}

void read_sound(const std::string& bytes) {
  for (const float sample : datasets::read_audio(fuzz_folder().write("sound", bytes)).samples) {
    if (!(std::abs(sample) <= 1)) std::abort();
  }
}

// A WAV, one whose channels cancel, a Sun AU, a NIST Sphere, and a FLAC with one constant block.
std::vector<std::string> sound_seeds() {
  using namespace std::string_literals;
  std::string sphere =
      "NIST_1A\n   1024\nchannel_count -i 1\nsample_rate -i 8000\nsample_n_bytes -i 2\n"
      "sample_byte_format -s2 01\nsample_coding -s3 pcm\nsample_count -i 4\nend_head\n";
  sphere.resize(1024, ' ');
  std::vector<std::string> seeds{
      wav({0.5, -0.25, 2}), wav_of_channels({hum(400, 0.5), hum(400, -0.5)}),
      ".snd\0\0\0\x18\0\0\0\4\0\0\0\1\0\0\x1f\x40\0\0\0\1wxyz"s, sphere + "01234567",
      "fLaC\x80\0\0\x22\0\xc0\0\xc0\0\0\0\0\0\0\1\xf4\0\xf0\0\0\0\xc0"s + std::string(16, '\0') +
          "\xff\xf8\x14\x08\0\x2b\0\x10\0\x09\x58"s};
  std::string mp3;  // Silent frames, which not every libsndfile can read.
  for (int i = 0; i < 10; ++i) mp3 += "\xff\xfb\x14\xc0" + std::string(92, '\0');
  if (error_of([&] { read_sound(mp3); }).find("cannot read") == std::string::npos)
    seeds.push_back(mp3);
  return seeds;
}

// Lines of a source, a tab and a target. All but the first train a lexicon, and each target then
// stands for a network's output.
void translate_by_lexicon(const std::string& bytes) {
  datasets::PairDataset pairs;
  std::istringstream lines(bytes);
  for (std::string source, target; getline(getline(lines, source, '\t'), target);) {
    pairs.sources.push_back(source);
    pairs.targets.push_back(target);
  }
  if (pairs.size() < 2) return;
  const auto lexicon = datasets::Lexicon::build({{pairs.sources.begin() + 1, pairs.sources.end()},
                                                 {pairs.targets.begin() + 1, pairs.targets.end()}});
  lexicon.tagged(pairs);
  for (const Index row : {0, 1}) {
    for (const datasets::Passage& passage : lexicon.passages(pairs.sources[row])) {
      const std::string output = lexicon.restored(passage, pairs.targets[row]);
      datasets::Lexicon::missing(passage, output);
      datasets::Lexicon::unknown(passage, output);
    }
  }
}

std::vector<std::string> lexicon_seeds() {
  std::vector<std::string> seeds{"3/4 👍 %s\tin \ufdd0\n", "Ж -1,5 {0} O'Al. B\t\ufdd1 123 %s\n",
                                 "AB 7\tа\n", "a -1 234 567,8 b\t\ufdd0 9,876\n"};
  for (char letter = 'a'; letter < 'm'; ++letter) {
    seeds[0] += fmt::format("{0}in x 2ft\t{0} in x 2 ft\n", +letter);
    seeds[1] += fmt::format("Da A{0:c}x {0:d},5 %s.\tSo A{0:c}x {0:d}.5 %s.\n", +letter);
    seeds[2] += fmt::format("a{0}\tб{0}\n", letter);
    seeds[3] += fmt::format("a 1 2{0:02},5 b\tc 1,2{0:02}.5 d\n", letter - 'a');
  }
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> fuzz_targets() {
  std::vector<std::pair<fs::path, fs::path>> configs;
  for (const models::ModelInfo& model : models::bundled_models()) {
    if (model.task != models::speech_task || datasets::can_read_audio())
      configs.emplace_back(first_sample(model.name), "config.json");
  }
  for (const char* folder :
       {"model-v2/ngram-attention", "model-v2/auto-network", "model-v2/pretrained-tag"})
    configs.emplace_back(folder, "config.json");
  std::vector<FuzzTarget> all{
      {"safetensors",
       {sample_bytes("weights-v1.safetensors"), sample_bytes("optimizer-v1.safetensors")},
       read_tensors},
      in_sample_folders("config", configs, answer_from),
      in_sample_folders("weights",
                        {{"model-v1/ngram-attention-int8", "model.safetensors"},
                         {"model-v1/ngram-attention-int8", "ngrams.safetensors"},
                         {"model-v2/transformer-int8", "model.safetensors"},
                         {"model-v1/transformer-seq2seq", "model.safetensors"}},
                        answer_from),
      in_sample_folders("features",
                        {{"model-v2/auto", "features.safetensors"},
                         {"model-v2/auto-network", "features.safetensors"}},
                        answer_from),
      in_sample_folders("rows", {{"model-v2/auto", "rows.safetensors"}}, split_by_record),
      in_sample_folders("published", published_files(), answer_from_published),
      {"vocabulary",
       {sample_bytes("vocabulary-v1.json"), sample_bytes("word-pieces-v1.json"),
        sample_bytes("vocabulary-v3.json"), sample_bytes("codecs-v1.json")},
       read_vocabulary},
      {"tokenizer-json", tokenizer_json_seeds(), read_tokenizer_json},
      in_sample_folders("checkpoint", {{"run-v1/cnn", "checkpoint/state.safetensors"}},
                        resume_from),
      {"tables", table_seeds(), read_table},
      {"label-columns", label_column_seeds(), read_label_columns},
      {"text-pairs", text_pair_seeds(), read_text_pair_table},
      {"documents", document_seeds(), read_document},
      {"tagged", tagged_seeds(), read_tagged_file},
      {"lexicon", lexicon_seeds(), translate_by_lexicon},
      {"word-vectors",
       {"cat 0.5 -1.25\n. . . 9 9\nCAFÉ 1e0 +2\n", "2 1\r\ncat 1\r\ndog 2\r\n",
        "2 1\ncat \x01\x02\x83\x3f\ndog \x01\x02\x83\xbf\n"},
       read_vectors}};
  if (datasets::can_read_audio()) all.push_back({"sounds", sound_seeds(), read_sound});
  std::ranges::move(request_targets(), std::back_inserter(all));
  return all;
}

}  // namespace heed::testing
