// Reading text for a language model, and dividing it.
#include <heed/core/random.h>
#include <heed/datasets/corpus.h>

#include <set>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

using namespace heed;
using namespace heed::datasets;

namespace {

std::vector<std::string> piece_texts(const Corpus& corpus) {
  std::vector<std::string> texts;
  for (const Corpus::Piece& piece : corpus.pieces()) texts.push_back(piece.text);
  return texts;
}

// Words, line breaks and characters of several bytes. Some such texts have no gap at all.
std::string random_running_text(Generator& random, std::size_t bytes) {
  const Index kinds = 3 + random.below(3);
  std::string text;
  while (text.size() < bytes) text += std::array{"a", "很", "🙂", " ", "\n"}[random.below(kinds)];
  return text;
}

// Each conversation as "role: content|...", with a * before each message that is only read.
std::multiset<std::string> spelt_conversations(const CorpusSplits& data) {
  std::multiset<std::string> all;
  for (const Corpus::Row& row : data.train.rows) {
    std::string text;
    Index unscored = row.conversation.prompt_messages;
    for (const ChatMessage& message : row.conversation.messages)
      text += fmt::format("{}{}: {}|", unscored-- > 0 ? "*" : "", message.role, message.content);
    all.insert(text);
  }
  return all;
}

RowRecord corpus_record(const CorpusSplits& data) {
  RowRecord record;
  record.add(RowUse::trained, fingerprints(data.train));
  record.add(RowUse::validated, fingerprints(data.validation));
  record.add(RowUse::tested, fingerprints(data.test));
  return record;
}

}  // namespace

TEST_CASE("The last tenth of a running text is its test, in one piece") {
  Generator random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const std::string text = random_running_text(random, 3000 + random.below(5000));
    const CorpusSplits data =
        prepare_splits(CorpusSplits{Corpus::of_text(text)}, {.seed = random.bits()});
    std::string joined;
    for (const Corpus* split : {&data.validation, &data.train, &data.test}) {
      REQUIRE(split->pieces().size() == 1);
      CHECK((split->rows[0].text[0] & 0xc0) != 0x80);
      joined += piece_texts(*split)[0];
    }
    CHECK(joined == text);
    CHECK(std::abs(data.test.bytes() - std::ssize(text) / 10) <= 61);

    const RowRecord record = corpus_record(data);
    CHECK(piece_texts(unseen_rows(Corpus::of_text(text), record)) == piece_texts(data.test));
    // Whatever is added, and wherever, nothing that was learnt becomes the test.
    const std::string grown = random_running_text(random, 200) + "\n" + text;
    const CorpusSplits later =
        prepare_splits(CorpusSplits{Corpus::of_text(grown)}, {.record = record});
    CHECK(std::ranges::none_of(recorded_uses(later.test, record), is_seen));
    CHECK(std::ranges::count(recorded_uses(later.validation, record), RowUse::trained) <= 1);
    CHECK(later.train.bytes() + later.validation.bytes() + later.test.bytes() == std::ssize(grown));
  }
  const Corpus long_text = Corpus::of_text(random_running_text(random, 1'000'000));
  CHECK(prepare_splits(CorpusSplits{long_text}).validation.bytes() == Approx(30'000).margin(61));
}

TEST_CASE("A seen document stays seen when there come to be many, or few") {
  Generator random(3);
  std::vector<std::string> documents(60);
  for (std::string& text : documents) text = fmt::format("{}\n{}\n", random.bits(), random.bits());
  const auto first = [&](Index count) {
    return Corpus::of_documents({documents.begin(), documents.begin() + count});
  };
  const RowRecord of_few = corpus_record(prepare_splits(CorpusSplits{first(40)}));
  CHECK(unseen_rows(first(60), of_few).size() == 24);
  for (const Corpus::Row& row :
       prepare_splits(CorpusSplits{first(60)}, {.record = of_few}).test.rows)
    CHECK(std::ranges::find(documents, row.text) - documents.begin() >= 36);

  const CorpusSplits many = prepare_splits(CorpusSplits{first(60)});
  const std::vector<std::string> tested = piece_texts(many.test);
  for (const std::string& text : piece_texts(unseen_rows(first(40), corpus_record(many))))
    CHECK(std::ranges::count(tested, text) == 1);
}

TEST_CASE("Many documents are divided whole, whatever their order, with copies on one side") {
  std::vector<std::string> documents(600);
  for (int i = 0; i < 600; ++i) documents[i] = fmt::format("text\n{:03}", i / 3);
  const CorpusSplits data = prepare_splits(CorpusSplits{Corpus::of_documents(documents)});
  CHECK(data.test.size() == 60);
  const std::vector<std::string> tested = piece_texts(data.test);
  CHECK(std::set(tested.begin(), tested.end()).size() == 20);
  CHECK(std::ranges::min(tested) < "text\n100");
  std::ranges::reverse(documents);
  CHECK(piece_texts(prepare_splits(CorpusSplits{Corpus::of_documents(documents)}).test) == tested);
}

TEST_CASE("A corpus is read from text files, tables and folders") {
  using Texts = std::vector<std::string>;
  const testing::ScratchFolder folder;
  const auto read = [&](const std::string& name, const CorpusReadOptions& options = {}) {
    return read_corpus(folder / name, options);
  };
  for (const std::string& bytes : {std::string("[a, \"b\"]\n\n  c\t\n"),
                                   std::string("\xef\xbb\xbf[a, \"b\"]\r\n\r\n  c\t\r\n")}) {
    folder.write("a.txt", bytes);
    CHECK(piece_texts(read("a.txt").train) == Texts{"[a, \"b\"]\n\n  c\t\n"});
    CHECK_FALSE(read("a.txt").train.rows.back().ends_document);
  }
  folder.write("a.txt", "one\ncaf\xe9\n");
  CHECK_THROWS_WITH(read("a.txt"), mentions("a.txt, line 2"));
  CHECK(piece_texts(read("a.txt", {.encoding = "cp1252"}).train) == Texts{"one\ncafé\n"});
  folder.write("a.txt", " \n");
  CHECK_THROWS_WITH(read("a.txt"), mentions("the file is empty"));

  folder.write("a.csv", "id,text,note\n1,\"one\ntwo\",x\n2,,y\n3,three,z\n");
  const CorpusSplits table = read("a.csv");
  CHECK(piece_texts(table.train) == Texts{"one\ntwo", "three"});
  CHECK(table.train.rows.back().ends_document);
  CHECK(table.read_reports.at(0).skipped.at(0).count == 1);
  CHECK(piece_texts(read("a.csv", {.text_column = "note"}).train) == Texts{"x", "y", "z"});
  CHECK(piece_texts(read("a.csv", {.preferred_column = "note"}).train) == Texts{"x", "y", "z"});

  for (const char* name :
       {"books/2.txt", "books/1.md", "books/test.txt", "books/x.csv", "books/README",
        "set/ptb.train.txt", "set/ptb.valid.txt", "set/ptb.test.txt", "code/a.c", "code/b.h"})
    folder.write(name, name);
  folder.write("code/a.o", std::string("\x7f\0\xff", 3));
  CHECK(piece_texts(read("books").train) ==
        Texts{"books/1.md", "books/2.txt", "books/README", "books/test.txt"});
  CHECK(piece_texts(read("set").validation) == Texts{"set/ptb.valid.txt"});
  CHECK(piece_texts(read("set").test) == Texts{"set/ptb.test.txt"});
  CHECK(piece_texts(read("code").train) == Texts{"code/a.c", "code/b.h"});
  CHECK(read("code").read_reports.at(0).skipped.at(0).first == "a.o");
}

TEST_CASE("A folder of code keeps all its files, and their names give no splits") {
  using Texts = std::vector<std::string>;
  const auto read = [](const Texts& names) {
    const testing::ScratchFolder folder;
    for (const std::string& name : names) folder.write(name, name);
    return read_corpus(folder.path());
  };
  for (const Texts& names :
       {Texts{"README.md", "tests/test_a.py", "train.py"},
        Texts{"NOTES.md", "a.py", "b.py", "requirements.txt"},
        Texts{"docs/testing.md", "docs/training.md", "main.py"},
        Texts{"main.py", "test/a.py", "test/b.py", "training/loop.py"},
        Texts{"index.js", "package.json", "tsconfig.json"}, Texts{"a.f90", "a.md", "b.md"}})
    CHECK(piece_texts(read(names).train) == names);
  CHECK(piece_texts(read({"train/a.py", "test/b.py", "README.md"}).test) == Texts{"test/b.py"});
  CHECK(piece_texts(read({"train.txt", "test.txt", "prepare.py"}).test) == Texts{"test.txt"});
  CHECK_THROWS_WITH(read({"a.py", "a.csv"}), mentions("both code and tables"));
}

TEST_CASE("A document's first line is a copy only if what follows it is one too") {
  const Corpus data = Corpus::of_documents({"Q:\none", "Q:\ntwo", "Q:\none"});
  CHECK(data.rows[0].fingerprint != data.rows[2].fingerprint);
  CHECK(data.rows[0].fingerprint != data.rows[1].fingerprint);
  CHECK(data.rows[0].fingerprint == data.rows[4].fingerprint);
}

TEST_CASE("Instruction data is read whole, in each form that it is published in") {
  using Spelt = std::multiset<std::string>;
  const testing::ScratchFolder folder;
  const auto read = [&](const std::string& name, const std::string& text,
                        const CorpusReadOptions& options = {}) {
    folder.write(name, text);
    return read_corpus(folder / name, options);
  };
  const auto read_twice = [&](const std::string& record, const CorpusReadOptions& options = {}) {
    return read("a.jsonl", record + "\n" + record + "\n", options);
  };
  const std::string pair = "*user: q|assistant: a|", joined = "*user: q\n\nc|assistant: a|",
                    chat = "system: s|user: q|assistant: a|";
  const std::string messages = R"([{"role": "system", "content": "s"},)"
                               R"({"role": "user", "content": [{"type": "text", "text": "q"}]},)"
                               R"({"role": "assistant", "content": "a", "tool_calls": null}])";
  for (const auto& [record, expected] : std::vector<std::pair<std::string, std::string>>{
           {R"({"prompt": "q", "completion": "a"})", pair},
           {R"({"answer": "a", "question": "q", "id": 1})", pair},
           {R"({"instruction": "q", "input": "", "output": "a", "text": "q a"})", pair},
           {R"({"instruction": "q", "input": "c", "output": "a"})", joined},
           {R"({"instruction": "q", "context": "c", "response": "a", "category": "x"})", joined},
           {R"({"system_prompt": "s", "question": "q", "response": "a"})", "*system: s|" + pair},
           {R"({"prompt": [{"role": "user", "content": "q"}],)"
            R"( "completion": [{"role": "assistant", "content": "a"}]})",
            pair},
           {R"({"prompt": "q", "messages": )" + messages + "}", chat},
           {R"({"system": "s", "conversations": [{"from": "human", "value": "q"},)"
            R"( {"from": "gpt", "value": "a"}]})",
            chat},
           {R"({"text": "<s><|im_start|>system\ns<|im_end|>\n<|im_start|>user\nq<|im_end|>\n)"
            R"(<|im_start|>assistant\na<|im_end|>\n</s>"})",
            chat}}) {
    CAPTURE(record);
    CHECK(spelt_conversations(read_twice(record)) == Spelt{expected, expected});
    CHECK(spelt_conversations(read("a.json", "[" + record + "]")) == Spelt{expected});
  }

  const CorpusSplits table = read("a.csv", "id;Question;Answer;history\n1;q;a;\n2;r;;\n");
  CHECK(spelt_conversations(table) == Spelt{pair});
  CHECK(table.read_reports.at(0).skipped.at(0).first == "history");
  CHECK(table.read_reports.at(0).skipped.at(1).reason == "no completion");
  const std::string odd = "x,y,z\nq,c,a\n";
  CHECK(spelt_conversations(read("a.csv", odd, {.source = "x,y", .target = "z"})) == Spelt{joined});
  CHECK(spelt_conversations(
            read("a.csv", odd, {.preferred_column = "x", .preferred_target = "z"})) == Spelt{pair});
  CHECK(spelt_conversations(read("a.tsv", "a\tq\n", {.source = "2", .target = "1"})) ==
        Spelt{pair});
  CHECK(spelt_conversations(read("a.tsv", "id\tmessages\n1\t" + messages,
                                 {.text_column = "messages"})) == Spelt{chat});
  CHECK(piece_texts(read("a.csv", "question,answer\nq,a\n", {.text_column = "answer"}).train)[0] ==
        "a");
  CHECK_FALSE(Corpus::of_documents({"Write <|im_start|> first"}).has_conversations());
  CHECK(Corpus::of_documents({"<|im_start|>user\nq<|im_end|>", "text"}).has_conversations());

  CHECK_THROWS_WITH(read("a.csv", "question,best\nq,a\n"), mentions("only half of each record"));
  CHECK_THROWS_WITH(read_twice(R"({"x": "q", "z": "a"})"), mentions("`source` and `target`"));
  CHECK_THROWS_WITH(read("a.csv", odd, {.source = "x", .target = "x"}), mentions("cannot be both"));
  CHECK_THROWS_WITH(read_twice(R"({"messages": [{"role": "user"}]})"),
                    mentions("line 1: the message"));
  CHECK_THROWS_WITH(read_twice(R"({"messages": [{"role": "assistant", "tool_calls": [1]}]})"),
                    mentions("tool_calls"));
  for (const char* record :
       {R"({"text": "<|im_start|>user\nq"})", R"({"text": "<|im_start|>user\nq<|im_end|> a"})",
        R"({"prompt": "<|im_start|>user\nq<|im_end|>", "completion": "a"})"})
    CHECK_THROWS_WITH(read_twice(record), mentions("line 1") && mentions("\"messages\""));
  CHECK_THROWS_WITH(read("a.txt", "<|im_start|>user\nq<|im_end|>\n"), mentions("\"messages\""));
}
