#include <fmt/format.h>
#include <heed/datasets/generated_pairs.h>

#include <array>
#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>

namespace heed::datasets {
namespace {

constexpr std::array<std::string_view, 12> month_names = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
constexpr std::array<std::string_view, 7> weekday_names = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

// 0 year, 1 month, 2 day, 3 month's name, 4 day's suffix, 5 weekday. In figures, the day comes
// first only between dots, so that no spelling has two readings.
constexpr std::array<std::string_view, 14> date_formats = {
    "{2} {3} {0}",       "{2} {3:.3} {0}",
    "{2}{4} {3} {0}",    "the {2}{4} of {3}, {0}",
    "{3} {2}, {0}",      "{3:.3} {2}, {0}",
    "{3} {2}{4} {0}",    "{5}, {3} {2}{4}, {0}",
    "{5} {2} {3} {0}",   "{5:.3}, {2:02} {3:.3} {0}",
    "{2:02}-{3:.3}-{0}", "{2:02}.{1:02}.{0}",
    "{2}.{1}.{0}",       "{0}/{1:02}/{2:02}"};

std::string_view ordinal_suffix(unsigned day) {
  constexpr std::array<std::string_view, 4> suffixes = {"th", "st", "nd", "rd"};
  return suffixes[day / 10 == 1 || day % 10 > 3 ? 0 : day % 10];
}

void add_date(PairDataset& data, std::chrono::sys_days when, Generator& random) {
  const std::chrono::year_month_day date(when);
  const auto year = static_cast<int>(date.year());
  const auto month = static_cast<unsigned>(date.month()), day = static_cast<unsigned>(date.day());
  data.sources.push_back(
      fmt::format(fmt::runtime(date_formats[random.below(std::ssize(date_formats))]), year, month,
                  day, month_names[month - 1], ordinal_suffix(day),
                  weekday_names[std::chrono::weekday(when).c_encoding()]));
  data.targets.push_back(fmt::format("{}-{:02}-{:02}", year, month, day));
}

struct Note {
  std::string_view name;
  int semitones;
};

// The major scale from C6, where a semitone is about as wide as a mel band.
constexpr std::array<Note, 7> scale_notes = {
    {{"do", 0}, {"re", 2}, {"mi", 4}, {"fa", 5}, {"sol", 7}, {"la", 9}, {"ti", 11}}};
constexpr double lowest_note_hertz = 1046.5;
constexpr Index tune_rate = 8'000;

void add_tune(PairDataset& data, std::string name, Generator random) {
  const auto between = [&](double low, double high) {
    return low + (high - low) * random.uniform();
  };
  const auto samples_in = [&](double low, double high) {
    return std::llround(between(low, high) * tune_rate);
  };
  std::vector<float> samples(samples_in(0.01, 0.05));
  std::string transcript;
  const double loudness = between(0.1, 0.6);
  for (Index notes = 2 + random.below(4); notes > 0; --notes) {
    const Note& note = scale_notes[random.below(std::ssize(scale_notes))];
    transcript += fmt::format("{}{}", transcript.empty() ? "" : " ", note.name);
    const double hertz =
        lowest_note_hertz * std::exp2((note.semitones + between(-0.15, 0.15)) / 12);
    const double step = 2 * std::numbers::pi * hertz / tune_rate;
    const double height = loudness * between(0.6, 1), overtone = between(0, 0.4);
    const Index length = samples_in(0.08, 0.13);
    for (Index i = 0; i < length; ++i) {
      const double fade = std::min(1.0, std::min(i, length - i) / (0.01 * tune_rate));
      samples.push_back(height * fade * (std::sin(step * i) + overtone * std::sin(2 * step * i)));
    }
    samples.resize(samples.size() + samples_in(0.03, 0.05));  // A rest, or "do do" would be "do".
  }
  const double noise = loudness * between(0.02, 0.1);
  for (float& value : samples) value += between(-noise, noise);
  data.sources.push_back(std::move(name));
  data.targets.push_back(std::move(transcript));
  data.recordings.push_back({std::move(samples), tune_rate});
}

// Calls add(data, split, position) for every example, with the splits numbered from 0.
template <class Add>
PairSplits generated_splits(std::string_view function, Index count, const Add& add) {
  if (count < 0) throw Error("{}: count must be 0 or more, not {}", function, count);
  PairSplits splits;
  Index split = 0;
  for (PairDataset* data : {&splits.train, &splits.validation, &splits.test}) {
    for (Index i = 0; i < (split == 0 ? count : count / 10); ++i) add(*data, split, i);
    ++split;
  }
  return splits;
}

}  // namespace

PairSplits generate_dates(Index count, std::uint64_t seed) {
  using namespace std::chrono;
  const sys_days first = 1950y / January / 1, end = 2050y / January / 1;
  std::vector<int> offsets((end - first).count());
  std::iota(offsets.begin(), offsets.end(), 0);
  Generator random = Generator(seed).fork("dates");
  random.shuffle(offsets);
  // Each split goes round its own share of the days.
  const Index twelfth = std::ssize(offsets) / 12;
  const std::array<Index, 4> bounds = {0, 10 * twelfth, 11 * twelfth, std::ssize(offsets)};
  return generated_splits("generate_dates", count, [&](PairDataset& data, Index split, Index i) {
    const Index day = bounds[split] + i % (bounds[split + 1] - bounds[split]);
    add_date(data, first + days(offsets[day]), random);
  });
}

PairSplits generate_tones(Index count, std::uint64_t seed) {
  constexpr std::array<std::string_view, 3> splits = {"train", "validation", "test"};
  const Generator random = Generator(seed).fork("tones");
  return generated_splits("generate_tones", count, [&](PairDataset& data, Index split, Index i) {
    add_tune(data, fmt::format("{}-tune-{}", splits[split], i + 1), random.fork(split).fork(i));
  });
}

}  // namespace heed::datasets
