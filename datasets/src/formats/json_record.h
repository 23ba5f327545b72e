// One line of JSON Lines.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "datasets/src/formats/documents/documents.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/line_stream.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

struct JsonField {
  enum class Kind { plain, array, nested };

  std::string key;
  std::vector<std::string> values = {};  // Numbers and booleans are spelled out; null is left out.
  Kind kind = Kind::plain;
  std::string digits = {};  // Of a number with a fraction or an exponent, as it was written.
};

// The top level of the object on one line. No tree is built for what lies deeper.
class JsonRecord final : public nlohmann::json::json_sax_t {
 public:
  // The fields of an object under the key `wrapper` count as the top level's.
  JsonRecord(LineStream& lines, Index ahead, std::string_view wrapper = {})
      : lines_(lines), ahead_(ahead), wrapper_(wrapper) {
    nlohmann::json::sax_parse(without_nans(*lines.peek(ahead)), this);
  }

  const std::vector<JsonField>& fields() const { return fields_; }

  // Null if the record lacks it.
  const JsonField* find(const std::string& key) const {
    const auto has_key = [&](const JsonField& field) { return field.key == key; };
    const auto field = std::find_if(fields_.begin(), fields_.end(), has_key);
    if (field == fields_.end()) return nullptr;
    if (std::any_of(field + 1, fields_.end(), has_key)) fail(excerpt(key) + " occurs twice");
    if (field->kind == JsonField::Kind::nested) fail(excerpt(key) + " holds nested values");
    return &*field;
  }

  // Null if the record lacks it, or has null there.
  const std::string* find_plain(const std::string& key) const {
    const JsonField* field = find(key);
    if (field == nullptr) return nullptr;
    if (field->kind == JsonField::Kind::array)
      fail(excerpt(key) + " holds an array, not one value");
    return field->values.empty() ? nullptr : field->values.data();
  }

  bool null() override { return is_in_object(); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  // The shortest spelling, so that 1.0 and 1 are one class. Whole numbers of over 64 bits come here
  // too, and a double would merge them.
  bool number_float(number_float_t value, const string_t& digits) override {
    if (depth_ == 1) fields_.back().digits = digits;
    return add(digits.find_first_of(".eE") == digits.npos ? digits : fmt::format("{}", value));
  }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t&) override { return true; }
  bool key(string_t& key) override {
    if (depth_ == 1) fields_.push_back({std::move(key)});
    return true;
  }
  bool start_object(std::size_t) override {
    if (depth_ != 1 || is_in_wrapper_ || wrapper_.empty() || fields_.back().key != wrapper_) {
      return descend(JsonField::Kind::nested);
    }
    fields_.pop_back();
    is_in_wrapper_ = true;
    return true;
  }
  bool start_array(std::size_t) override {
    return is_in_object() &&
           descend(depth_ == 1 ? JsonField::Kind::array : JsonField::Kind::nested);
  }
  bool end_object() override {
    return (depth_ == 1 && std::exchange(is_in_wrapper_, false)) || --depth_ >= 0;
  }
  bool end_array() override { return --depth_ >= 0; }
  bool parse_error(std::size_t byte, const std::string&,
                   const nlohmann::json::exception& error) override {
    fail(fmt::format("not JSON at byte {} ({}); each line must hold one whole object", byte,
                     json_fault(error)));
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { lines_.fail(cause, ahead_); }

  bool is_in_object() const {
    if (depth_ == 0) fail(fmt::format("not a JSON object; each {} must hold one", lines_.unit()));
    return true;
  }

  bool add(std::string value) {
    if (is_in_object() && depth_ <= 2) fields_.back().values.push_back(std::move(value));
    return true;
  }

  bool descend(JsonField::Kind kind) {
    if (depth_ > 0) fields_.back().kind = kind;
    if (++depth_ > max_json_depth) {
      fail(fmt::format("the JSON is nested over the limit of {} levels", max_json_depth));
    }
    return true;
  }

  const LineStream& lines_;
  Index ahead_;
  std::string_view wrapper_;
  bool is_in_wrapper_ = false;
  Index depth_ = 0;
  std::vector<JsonField> fields_;
};

// In order of appearance. One record is not enough, because it may lack its label.
inline std::vector<std::string> sample_keys(LineStream& lines, std::string_view wrapper = {},
                                            Index most_lines = sampled_lines) {
  std::vector<std::string> keys;
  std::unordered_set<std::string> seen;
  for (Index ahead = 0; ahead < most_lines && lines.peek(ahead) != nullptr; ++ahead) {
    if (is_blank(*lines.peek(ahead)) || is_fence(*lines.peek(ahead))) continue;
    const JsonRecord record(lines, ahead, wrapper);
    for (const JsonField& field : record.fields()) {
      if (seen.insert(field.key).second) keys.push_back(field.key);
    }
  }
  return keys;
}

}  // namespace heed::datasets::detail
