// From Python's strings and dicts to the library's types, and back.
#pragma once

#include <heed/models/detail/format.h>
#include <heed/models/jobs.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace heed::python {

namespace nb = nanobind;

// A message may quote bytes that are not UTF-8.
inline nb::object to_python(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

inline nb::list to_python(const models::Lines& lines) {
  nb::list all;
  for (const std::string& line : lines) all.append(to_python(line));
  return all;
}

// Bytes stay as they are. In a str, each lone surrogate becomes U+FFFD, which keeps all offsets.
inline void read(nb::handle value, std::string& text) {
  const bool is_bytes = nb::isinstance<nb::bytes>(value);
  // Not PyUnicode_AsUTF8, which would leave a second copy in each of the caller's strings.
  const auto bytes =
      is_bytes
          ? nb::borrow<nb::bytes>(value)
          : nb::steal<nb::bytes>(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogatepass"));
  if (!bytes.is_valid()) throw nb::python_error();
  text.assign(bytes.c_str(), bytes.size());
  for (std::size_t at = 0; !is_bytes && (at = text.find('\xed', at)) != text.npos; at += 3) {
    if ((text[at + 1] & 0xff) >= 0xa0) text.replace(at, 3, "\uFFFD");
  }
}

// NumPy's booleans too, but not a string such as "off".
inline void read(nb::handle value, bool& flag) {
  if (!value.equal(nb::bool_(true)) && !value.equal(nb::bool_(false))) throw nb::cast_error();
  flag = value.equal(nb::bool_(true));
}

// From (begin, end, label).
inline void read(nb::handle value, datasets::LabelledSpan& span) {
  span.begin = nb::cast<Index>(value[0]);
  span.end = nb::cast<Index>(value[1]);
  read(value[2], span.label);
}

inline void read(nb::handle value, models::Settings& settings) {
  for (const auto& item : nb::cast<nb::dict>(value))
    read(item.second, settings[nb::cast<std::string>(item.first)]);
}

template <class T>
void read(nb::handle value, T& field) {
  field = nb::cast<T>(value);
}

template <class T>
void read(nb::handle values, std::vector<T>& items) {
  for (const nb::handle value : values) read(value, items.emplace_back());
}

inline models::Lines texts_from(nb::handle values) {
  models::Lines texts;
  if (!values.is_none()) read(values, texts);
  return texts;
}

// Fills a struct from a dict. A key that is absent or None leaves its field as it is.
class Fields {
 public:
  explicit Fields(nb::dict values) : values_(std::move(values)) {}

  template <class T>
  void operator()(const char* name, T& field) const {
    const nb::object value = values_.get(name, nb::none());
    try {
      if (!value.is_none()) read(value, field);
    } catch (const nb::cast_error&) {
      throw models::SettingError("`{}` cannot be {}", name,
                                 detail::shortened(nb::repr(value).c_str()));
    }
  }

 private:
  nb::dict values_;
};

inline datasets::Examples examples_from(const nb::dict& values) {
  const Fields field(values);
  datasets::Examples examples;
  field("texts", examples.texts);
  field("pairs", examples.pairs);
  field("tokens", examples.tokens);
  field("labels", examples.labels);
  field("label_lists", examples.label_lists);
  field("values", examples.values);
  field("spans", examples.spans);
  field("exact_labels", examples.exact_labels);
  return examples;
}

inline models::DataOptions data_options_from(const nb::dict& values) {
  const Fields field(values);
  models::DataOptions data;
  field("data", data.data);
  field("more_data", data.more_data);
  field("validation", data.validation);
  field("test", data.test);
  field("more_test", data.more_test);
  field("unlabelled", data.unlabelled);
  field("text_column", data.text_column);
  field("pair_column", data.pair_column);
  field("label_column", data.label_column);
  field("source", data.source);
  field("target", data.target);
  field("encoding", data.encoding);
  field("multi_label", data.multi_label);
  field("exact_labels", data.exact_labels);
  field("limit", data.limit);
  return data;
}

inline models::TrainOptions train_options_from(const nb::dict& values) {
  const Fields field(values);
  models::TrainOptions options;
  field("task", options.task);
  field("model", options.model);
  field("settings", options.settings);
  field("random_state", options.seed);
  field("folder", options.run.folder);
  field("resume", options.run.resume);
  field("overwrite", options.run.overwrite);
  field("init", options.init);
  field("replace_labels", options.replace_labels);
  field("vectors", options.vectors);
  field("freeze", options.freeze);
  field("balance", options.balance);
  field("unlabelled", options.unlabelled);
  field("text_column", options.reading.input_column);
  field("pair_column", options.reading.pair_column);
  field("label_column", options.reading.output_column);
  field("label_types", options.reading.label_types);
  return options;
}

inline models::AnswerOptions answer_options_from(const nb::dict& values) {
  const Fields field(values);
  models::AnswerOptions options;
  field("top", options.top);
  field("min_probability", options.min_probability);
  field("beam", options.beam);
  field("n_best", options.n_best);
  field("length_penalty", options.length_penalty);
  field("temperature", options.temperature);
  field("top_k", options.top_k);
  field("top_p", options.top_p);
  field("max_tokens", options.max_tokens);
  field("chat", options.chat);
  field("stop", options.stop);
  field("prefix", options.prefix);
  field("seed", options.seed);
  field("first", options.first);
  return options;
}

}  // namespace heed::python
