// Which rows may be held out, given their copies and what a model has seen.
#include <heed/core/random.h>
#include <heed/datasets/pair_dataset.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

using TextSet = std::set<std::string>;

std::string random_words(Generator& random, Index count) {
  std::string text;
  for (Index i = 0; i < count; ++i)
    text += fmt::format("{}w{}", i > 0 ? " " : "", random.below(5000));
  return text;
}

TextDataset random_rows(Index count, Index classes, std::uint64_t seed) {
  Generator random(seed);
  TextDataset data;
  for (Index label = 0; label < classes; ++label) data.classes.push_back(std::to_string(label));
  for (Index i = 0; i < count; ++i) {
    data.texts.push_back(random_words(random, 6 + random.below(10)));
    data.labels.push_back(random.below(classes));
  }
  return data;
}

TextDataset joined(TextDataset data, const TextDataset& more) {
  data.texts.insert(data.texts.end(), more.texts.begin(), more.texts.end());
  data.labels.insert(data.labels.end(), more.labels.begin(), more.labels.end());
  return data;
}

TextDataset reordered(TextDataset data, std::uint64_t seed) {
  Generator(seed).shuffle(data.texts);
  Generator(seed).shuffle(data.labels);
  return data;
}

TextSet set_of(const TextDataset& data) { return {data.texts.begin(), data.texts.end()}; }

std::map<std::string, int> sides_of(const TextSplits& splits) {
  std::map<std::string, int> sides;
  int side = 0;
  for (const TextDataset* split : {&splits.train, &splits.validation, &splits.test}) {
    for (const std::string& text : split->texts) sides[text] = side;
    ++side;
  }
  return sides;
}

RowRecord record_of(const TextSplits& splits) {
  RowRecord record;
  record_rows(record, RowUse::trained, splits.train);
  record_rows(record, RowUse::validated, splits.validation);
  record_rows(record, RowUse::tested, splits.test);
  return record;
}

Fingerprint fingerprint(const std::string& text) {
  return fingerprints(TextDataset{.texts = {text}})[0];
}

TEST_CASE("Copies share a fingerprint, which no release changes") {
  CHECK(fingerprint("Not bad at all.") == fingerprint("NOT  BAD\tAT<br />ALL ."));
  CHECK(fingerprint("Straße ＧＯＯＤ don’t") == fingerprint("STRASSE good don't"));
  CHECK(fingerprint("我们喜欢电影") == fingerprint("我们 喜 欢 电影"));
  CHECK(fingerprint("Well, the \"plot\" is slow - but it ends well!") ==
        fingerprint("well the plot is slow but it ends well"));
  CHECK(fingerprint("1.5") != fingerprint("15"));
  CHECK(fingerprint("ok :)") != fingerprint("ok :("));
  CHECK(fingerprint("good") != fingerprint("not good"));
  // From `printf 'notbadatall.' | xxhsum -H3`, and likewise for the second without punctuation.
  CHECK(fingerprint("Not bad at all.") == 0xf2673d1e11cb87f6);
  CHECK(fingerprint("Ça, c’est très bien: 我们喜欢电影!") == 0x10810a828fc7f29e);
}

TEST_CASE("Copies of a text, and texts that largely contain each other, stay on one side") {
  using Edit = std::string (*)(std::string);
  const std::vector<Edit> edits{[](std::string text) { return text; },
                                [](std::string text) {
                                  std::ranges::replace(text, 'w', 'W');
                                  return "  " + text.insert(text.find(' '), " ") + " ";
                                },
                                [](std::string text) { return text.append("!!"); },
                                [](std::string text) { return text.insert(0, "RT someone: "); },
                                [](std::string text) { return text.append(" sent from my phone"); },
                                [](std::string text) { return text.erase(text.rfind(' ')); }};
  for (std::size_t kind = 0; kind < edits.size(); ++kind) {
    CAPTURE(kind);
    const TextDataset originals = random_rows(300, 3, kind);
    TextDataset copies = reordered(originals, 1);  // Whose labels may differ, too.
    std::ranges::transform(originals.texts, copies.texts.begin(), edits[kind]);
    const TextSplits splits = prepare_splits({joined(originals, copies)}, {.seed = kind});
    CHECK(std::abs(splits.test.size() - 60) <= 3);
    CHECK(std::abs(splits.validation.size() - 60) <= 3);
    const auto sides = sides_of(splits);
    const std::vector<Index> groups = copy_groups(joined(originals, copies));
    for (Index i = 0; i < originals.size(); ++i) {
      CHECK(sides.at(originals.texts[i]) == sides.at(copies.texts[i]));
      CHECK((groups[i] == i && groups[originals.size() + i] == i));
    }
  }
}

TEST_CASE("A long text stays with its excerpt, and with a copy that has some words changed") {
  Generator random(3);
  TextDataset data{.classes = {"a"}};
  for (int i = 0; i < 100; ++i) {
    const std::string start = random_words(random, 30), rest = random_words(random, 300);
    data.texts.insert(data.texts.end(), {fmt::format("{} one two {}", start, rest), start,
                                         fmt::format("Hello. {} three {} Regards", start, rest)});
  }
  data.labels.resize(data.texts.size());
  const auto sides = sides_of(prepare_splits({data}));
  for (Index i = 0; i < data.size(); ++i)
    CHECK(sides.at(data.texts[i]) == sides.at(data.texts[i - i % 3]));
}

TEST_CASE("Texts that all follow one template can still be held out") {
  PairDataset orders;
  for (int i = 0; i < 80; ++i) {
    orders.sources.push_back(fmt::format(
        "Dear customer, we are glad to say that your parcel has left our store as number {}", i));
    orders.targets.push_back(std::to_string(i));
  }
  CHECK(prepare_splits({orders}).test.size() == 8);
}

TEST_CASE("Each class gives its share, also where copies of a text have different labels") {
  // Each of 20 texts comes once in the class "rare", and four times in the class "common".
  Generator random(5);
  TextDataset data{.classes = {"common", "rare"}};
  for (Index row = 0; row < 220; ++row) {
    data.texts.push_back(row < 100 && row % 5 > 0 ? data.texts.back() : random_words(random, 8));
    data.labels.push_back(row >= 200 || (row < 100 && row % 5 == 0) ? 1 : 0);
  }
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const TextSplits splits = prepare_splits({data}, {.seed = seed});
    CHECK(class_counts(splits.test) == std::vector<Index>{18, 4});
    CHECK(class_counts(splits.validation) == std::vector<Index>{18, 4});
  }
}

TEST_CASE("A text with very many copies stays in training, and so do most others of its class") {
  TextDataset data = random_rows(200, 1, 6);
  data.classes.emplace_back("other");
  std::fill(data.labels.begin() + 100, data.labels.end(), 1);
  const Index copies = GENERATE(15, 1500);
  for (const char* canned : {"please activate my card", "thanks"}) {
    data.texts.insert(data.texts.end(), copies, canned);
    data.labels.insert(data.labels.end(), copies, 0);
  }
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const TextSplits splits = prepare_splits({data}, {.seed = seed});
    CHECK(class_counts(splits.train) == std::vector<Index>{80 + 2 * copies, 80});
    CHECK(class_counts(splits.test) == std::vector<Index>{10, 10});
    CHECK(set_of(splits.train).size() == 162);
  }
}

TEST_CASE("Reordering the rows moves none to another split") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    TextDataset data = random_rows(40 + 20 * static_cast<Index>(seed), 4, seed);
    data = joined(data, sample(data, 30, seed));
    for (Index i = 0; i < 20; ++i) data.texts[i] = data.texts[i + 20] + " too";
    const SplitOptions options{.seed = seed, .limit = seed % 2 == 0 ? 0 : 25};
    const TextSplits splits = prepare_splits({data}, options);
    CHECK(sides_of(splits) == sides_of(prepare_splits({reordered(data, seed)}, options)));
    CHECK(std::ranges::count(class_counts(splits.train), 0) == 0);

    const auto test_sources = [&](const TextDataset& rows) {
      const PairDataset test = prepare_splits(PairSplits{{rows.texts, rows.texts}}, options).test;
      return TextSet(test.sources.begin(), test.sources.end());
    };
    CHECK(test_sources(data) == test_sources(reordered(data, seed)));
  }
}

TEST_CASE("In a grown file, the rows that a model knows keep their use") {
  const TextDataset old_rows = random_rows(1000, 5, 1);
  const TextSplits before = prepare_splits({old_rows}, {.seed = 1});
  const RowRecord record = record_of(before);
  CHECK(sides_of(prepare_splits({old_rows}, {.seed = 2, .record = record})) == sides_of(before));
  CHECK(set_of(unseen_rows(reordered(old_rows, 0), record)) == set_of(before.test));

  TextDataset added = random_rows(200, 5, 2);
  added.texts[0] = before.train.texts[0] + " again";
  const TextSplits after =
      prepare_splits({reordered(joined(old_rows, added), 0)}, {.seed = 3, .record = record});
  CHECK(after.test.size() == 120);
  CHECK(after.validation.size() == 120);
  CHECK(std::ranges::includes(sides_of(after), sides_of(before)));
  CHECK(sides_of(after).at(added.texts[0]) == 0);
  CHECK(unseen_rows(joined(old_rows, added), record).size() == 100 + 199);
  CHECK(prepare_splits({before.train}, {.record = record}).test.empty());
}

TEST_CASE("New rows that are one cluster do not all go to the test of an update") {
  Generator random(5);
  const TextDataset rows = random_rows(1000, 2, 1);
  const TextSplits before = prepare_splits({rows});
  TextDataset more = random_rows(100, 2, 2);
  const std::string form = random_words(random, 40);
  for (std::string& text : more.texts) text = form + " " + random_words(random, 1);
  const TextSplits after = prepare_splits({joined(rows, more)}, {.record = record_of(before)});
  CHECK(after.train.size() == before.train.size() + 100);
}

TEST_CASE("An earlier test that joins the data in bulk does not stay out of training") {
  const TextDataset train = random_rows(500, 2, 1), test = random_rows(500, 2, 2);
  const TextSplits after = prepare_splits(
      {joined(train, test)}, {.record = record_of(prepare_splits({.train = train, .test = test}))});
  CHECK(after.test.size() == 100);
  CHECK(std::ranges::includes(set_of(test), set_of(after.test)));
  const RowRecord record = record_of({.train = train, .test = test});
  CHECK(prepare_splits({test}, {.record = record}).validation.size() == 50);
}

TEST_CASE("A thread stays together, though its ticket is short or all mails share a disclaimer") {
  Generator random(4);
  const TextDataset tickets = random_rows(200, 2, 1);
  for (const std::string& disclaimer : {std::string(), random_words(random, 200)}) {
    TextDataset mails = joined(tickets, tickets);
    for (Index i = 0; i < tickets.size(); ++i) {
      std::string& mail = mails.texts[i];
      for (auto at = mail.find(' '); at != mail.npos; at = mail.find(' ', at + 20))
        mail.insert(at, "\n>");
      mail += " " + random_words(random, 30);
    }
    for (std::string& text : mails.texts) text += " " + disclaimer;
    TextDataset test = prepare_splits({mails}).test;
    for (std::string& text : test.texts)
      std::erase_if(text, [](char c) { return c == '\n' || c == '>'; });
    CHECK(test.size() == Approx(40).margin(4));
    for (const std::string& ticket : tickets.texts) {
      const auto is_of_it = [&](const std::string& mail) { return mail.starts_with(ticket); };
      CHECK(std::ranges::count_if(test.texts, is_of_it) != 1);
    }
  }
}

TEST_CASE("Edited copies of a model's rows are no test of it") {
  const TextDataset rows = random_rows(1000, 5, 1);
  const TextSplits before = prepare_splits({rows});
  const RowRecord record = record_of(before);
  for (const char* pattern : {"{}. Sent from my phone", "RE: {}"}) {
    TextDataset edited = rows;
    for (std::string& text : edited.texts) text = fmt::format(fmt::runtime(pattern), text);
    CHECK(recorded_uses(edited, record) == recorded_uses(rows, record));
    CHECK(recorded_fingerprints(joined(rows, edited), record) == fingerprints(joined(rows, rows)));
    CHECK(unseen_rows(edited, record).size() == before.test.size());
    RowRecord with_test = record;  // As after training with these rows as the test.
    with_test.add(RowUse::tested, fingerprints(edited));
    CHECK(recorded_uses(edited, with_test) == recorded_uses(rows, record));
  }

  TextDataset grown = joined(rows, random_rows(300, 5, 3));
  const RowUses unedited = recorded_uses(grown, record);
  for (Index i = 0; i < 100; ++i) grown.texts[i] += " Update: it still happens";
  CHECK(recorded_uses(grown, record) == unedited);
  CHECK(unseen_rows(grown, record).size() == before.test.size() + 300);

  TextDataset masked = rows;
  for (Index i = 0; i < 200; ++i) masked.texts[i][0] = 'x';
  const TextDataset left = unseen_rows(masked, record);
  CHECK(left.size() > 60);
  for (const std::string& text : left.texts)
    CHECK(set_of(before.test).contains("w" + text.substr(1)));

  TextDataset fresh = random_rows(100, 5, 2);
  fresh.texts[0] = before.train.texts[0] + " again";
  CHECK(unseen_rows(fresh, record).size() == 100);
}

TEST_CASE("Rows that come back shortened or changed in one place are no test of a model") {
  Generator random(4);
  TextDataset rows = random_rows(500, 2, 1);
  const std::string footer = random_words(random, 20);
  for (std::string& text : rows.texts) text += "\n" + random_words(random, 60);
  const RowRecord record = record_of(prepare_splits({rows}));
  using Edit = std::function<std::string(const std::string&)>;
  for (const Edit& edit : std::vector<Edit>{
           [](const std::string& text) { return text.substr(text.find('\n')); },
           [](const std::string& text) { return text.substr(0, text.find('\n')); },
           [](const std::string& text) { return text.substr(0, 100); },
           [](const std::string& text) { return text.substr(text.size() - 100); },
           [](const std::string& text) { return text.substr(text.find('\n'), 100); },
           [](std::string text) { return text.replace(200, 9, "[name]"); },
           [&](const std::string& text) { return fmt::format("{0} {1} {0}", footer, text); }}) {
    TextDataset edited = rows;
    for (std::string& text : edited.texts) text = edit(text);
    const TextDataset left = unseen_rows(edited, record);
    CHECK(left.size() >= 25);
    CHECK(left.size() <= 50);
    for (const std::string& text : left.texts) {
      const auto row = std::ranges::find(edited.texts, text) - edited.texts.begin();
      CHECK(record.use_of(fingerprint(rows.texts[row])) == RowUse::tested);
    }
  }

  TextDataset fresh = random_rows(100, 2, 2), mixed = fresh;
  for (Index i = 0; i < 20; ++i) mixed.texts[i] = rows.texts[i].substr(0, 100);
  const RowUses uses = recorded_uses(mixed, record);
  for (Index i = 0; i < 100; ++i) CHECK(uses[i].has_value() == (i < 20));

  TextDataset copies = random_rows(200, 2, 3);
  for (Index i = 0; i < 200; ++i)
    copies.texts[i] = std::string(rows.texts[i % 25]).replace(200 + i / 25, 1, " [name] ");
  CHECK(std::ranges::count(recorded_uses(copies, record), std::optional<RowUse>()) == 0);

  // What many rows share says nothing of a new one, even if just one known row has it.
  rows.texts[0] += " " + footer;
  for (std::string& text : mixed.texts) text = random_words(random, 9) + " " + footer;
  CHECK(recorded_uses(mixed, record_of(prepare_splits({rows}))) == RowUses(100));
  for (TextDataset* data : {&rows, &fresh}) {
    for (std::string& text : data->texts) text = fmt::format("{0}\n{1} {0}", footer, text);
  }
  CHECK(recorded_uses(fresh, record_of(prepare_splits({rows}))) == RowUses(100));
}

TEST_CASE("among many small classes, a row of the smallest is as likely to be tested as any") {
  TextDataset data = random_rows(200, 70, 1);  // Half in classes of 2 rows, and half of 5.
  for (Index row = 0; row < 200; ++row) data.labels[row] = row < 100 ? row / 2 : 50 + row % 20;
  Index of_small = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    TextDataset rest = data;
    const TextDataset test = hold_out(rest, 0.1, seed);
    CHECK(test.size() == 20);
    of_small += std::ranges::count_if(test.labels, [](Index label) { return label < 50; });
  }
  CHECK(of_small == 100);
}

TEST_CASE("the questions of a FAQ are held out, and not its answers") {
  TextDataset data = random_rows(400, 1, 1);
  for (Index row = 0; row < 400; ++row) data.pairs.push_back(fmt::format("answer {}", row % 40));
  const TextSplits splits = prepare_splits({.train = data});
  CHECK(splits.test.size() == 40);
  CHECK(TextSet(splits.train.pairs.begin(), splits.train.pairs.end()).size() == 40);
  RowRecord record;
  record.add(RowUse::trained, fingerprints(splits.train));
  CHECK(unseen_rows(data, record).size() == 80);
}

}  // namespace
}  // namespace heed::datasets
