// The JSON files that Hugging Face's libraries write, in which null stands for a missing field.
#pragma once

#include <heed/core/detail/files.h>
#include <heed/core/error.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

namespace heed::detail {

// A value in a file. Each error names the file and the field.
class PublishedJson {
 public:
  // No file reads as null.
  PublishedJson(const std::optional<std::filesystem::path>& path, const std::string& name)
      : PublishedJson(of(path ? parse(read_file(*path), name) : nlohmann::json(), name)) {}
  // From a file's bytes, or from its value.
  static PublishedJson parsed(std::string_view text, const std::string& name) {
    return of(parse(text, name), name);
  }
  static PublishedJson of(nlohmann::json value, const std::string& name) {
    PublishedJson whole;
    whole.root_ = std::make_shared<const nlohmann::json>(std::move(value));
    whole.value_ = whole.root_.get();
    whole.file_ = name;
    return whole;
  }

  explicit operator bool() const { return !value_->is_null(); }
  // Whether it is there, and neither false nor an empty list or object.
  bool is_set() const { return !value_->empty() && *value_ != false; }
  const nlohmann::json& json() const { return *value_; }

  // Null if there is no such field.
  PublishedJson operator[](const std::string& key) const {
    static const nlohmann::json null;
    if (*this && !value_->is_object()) refuse("an object");
    return child(value_->contains(key) ? (*value_)[key] : null, key);
  }
  // The entries of a list.
  std::vector<PublishedJson> list() const {
    if (*this && !value_->is_array()) refuse("a list");
    std::vector<PublishedJson> entries;
    for (const nlohmann::json& entry : *value_)
      entries.push_back(child(entry, std::to_string(entries.size())));
    return entries;
  }
  // The keys of an object.
  std::vector<std::string> keys() const {
    if (*this && !value_->is_object()) refuse("an object");
    std::vector<std::string> all;
    for (const auto& item : value_->items()) all.push_back(item.key());
    return all;
  }

  std::string text() const {
    if (!value_->is_string()) refuse("a string");
    return *value_;
  }
  std::string text_or(const std::string& otherwise) const { return *this ? text() : otherwise; }
  bool flag_or(bool otherwise) const {
    if (*this && !value_->is_boolean()) refuse("true or false");
    return *this ? value_->get<bool>() : otherwise;
  }
  // From `least`. Larger ones than 2^31 stand for no limit, and come back as that.
  std::int64_t whole(std::int64_t least) const {
    const double number = value_->is_number() ? value_->get<double>() : -1;
    if (number < static_cast<double>(least) || number != std::floor(number))
      refuse(fmt::format("a whole number from {}", least));
    return static_cast<std::int64_t>(std::min(number, 0x1p31));
  }

  // Refuses any other value than this or none.
  void allow_only(const nlohmann::json& supported) const {
    if (*this && *value_ != supported) refuse(supported.dump());
  }
  void allow_none() const {
    if (is_set()) throw Error("its {} has {}, which heed does not support", file_, field_);
  }
  [[noreturn]] void refuse(std::string_view needed) const {
    const std::string found = !*this                    ? "missing"
                              : value_->is_structured() ? fmt::format("an {}", value_->type_name())
                                                        : value_->dump(-1, ' ', true).substr(0, 80);
    throw Error("{}its {} is {}, where heed needs {}", field_.empty() ? "" : field_ + " in ", file_,
                found, needed);
  }

 private:
  PublishedJson() = default;

  static nlohmann::json parse(std::string_view text, const std::string& name) {
    try {
      return nlohmann::json::parse(text);
    } catch (const nlohmann::json::exception& error) {
      throw Error("its {} is damaged: {}", name, without_error_code(error.what()));
    }
  }

  PublishedJson child(const nlohmann::json& value, const std::string& key) const {
    PublishedJson inner = *this;
    inner.value_ = &value;
    inner.field_ += (field_.empty() ? "" : ".") + key;
    return inner;
  }

  std::shared_ptr<const nlohmann::json> root_;
  const nlohmann::json* value_ = nullptr;
  std::string file_, field_;
};

}  // namespace heed::detail
