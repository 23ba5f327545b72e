#include "cli/server/fields.h"

#include <fmt/ranges.h>
#include <heed/models/detail/format.h>

namespace heed::server {
namespace {

// Sees each event of the parser, before the value is stored.
struct ShapeCheck {
  using Event = Json::parse_event_t;

  bool operator()(int depth, Event event, const Json& value) {
    if (event == Event::object_end || event == Event::array_end) return true;
    if (depth == 0 && event != Event::object_start)
      throw Refusal(400, "the body must be a JSON object");
    if (event == Event::key) start_field(value.get<std::string>());
    if (depth == 1 && event == Event::object_start) refuse_nesting();
    if (depth > 1) add_item(event, value);
    return true;
  }

  void start_field(std::string name) {
    if (!known.contains(name)) {
      throw Refusal(400, "there is no field `{}`; the fields are {}", detail::shortened(name),
                    fmt::to_string(fmt::join(known, ", ")));
    }
    if (!seen.insert(name).second) throw Refusal(400, "`{}` is given twice", name);
    field = std::move(name);
    items = 0;
  }

  void add_item(Event event, const Json& value) {
    if (field == "input" && (value.is_number() || event == Event::array_start)) {
      throw Refusal(400,
                    "`input` must hold strings, and no arrays or token ids, which mean nothing to "
                    "this model; with LangChain, set check_embedding_ctx_length=False");
    }
    if (event != Event::value) refuse_nesting();
    if (!value.is_string()) throw Refusal(400, "`{}`[{}] must be a string", field, items);
    if (++items > most_items)
      throw Refusal(413, "`{}` has over {} items, which is the limit", field, most_items);
  }

  [[noreturn]] void refuse_nesting() const {
    throw Refusal(400, "`{}` is nested too deeply; a field is at most an array of strings", field);
  }

  const std::set<std::string>& known;
  Index most_items;
  std::set<std::string> seen = {};
  std::string field = {};
  Index items = 0;
};

}  // namespace

Fields::Fields(std::string_view body, const std::set<std::string>& known, Index most_items) {
  const auto refuse_syntax = [](std::size_t byte) {
    throw Refusal(400, "the body is not valid JSON in UTF-8, at byte {}", byte);
  };
  // The parser would take it for the end.
  if (const std::size_t zero = body.find('\0'); zero != body.npos) refuse_syntax(zero + 1);
  try {
    object_ = Json::parse(body, ShapeCheck{known, most_items});
  } catch (const Json::parse_error& error) {
    if (std::string_view(error.what()).find("invalid string: surrogate") != std::string_view::npos)
      throw Refusal(400,
                    "the body is not valid JSON: at byte {} is half of a surrogate pair, as when a "
                    "string is cut inside an emoji",
                    error.byte);
    refuse_syntax(error.byte);
  } catch (const Json::out_of_range&) {
    throw Refusal(400, "the body has a number that is too large");
  }
}

const Json* Fields::find(const char* name) const {
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<Index> Fields::whole_number(const char* name, Index least, Index most) const {
  const Json* const value = find(name);
  if (value == nullptr) return std::nullopt;
  // One of 2^63 or more comes out negative, and no field takes those.
  const Index number = value->is_number_integer() ? value->get<Index>() : -1;
  if (number < least || number > most)
    throw Refusal(400, "`{}` must be a whole number from {} to {}", name, least, most);
  return number;
}

std::optional<double> Fields::number(const char* name, double least, double most) const {
  const Json* const value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number() || value->get<double>() < least || value->get<double>() > most)
    throw Refusal(400, "`{}` must be a number from {} to {}", name, least, most);
  return value->get<double>();
}

bool Fields::flag(const char* name) const {
  const Json* const value = find(name);
  if (value != nullptr && !value->is_boolean())
    throw Refusal(400, "`{}` must be true or false", name);
  return value != nullptr && value->get<bool>();
}

std::optional<std::string> Fields::text(const char* name, Index most_bytes) const {
  const Json* const value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) throw Refusal(400, "`{}` must be a string", name);
  if (std::ssize(value->get_ref<const std::string&>()) > most_bytes)
    throw Refusal(413, "`{}` has over {} bytes, which is the limit", name, most_bytes);
  return value->get<std::string>();
}

std::optional<std::vector<std::string>> Fields::texts(const char* name, Index most_bytes) const {
  const Json* const value = find(name);
  if (value == nullptr) return std::nullopt;
  if (value->is_string()) return std::vector{*text(name, most_bytes)};
  if (!value->is_array()) throw Refusal(400, "`{}` must be an array of strings", name);
  std::vector<std::string> all;
  for (const Json& item : *value) {
    if (std::ssize(all.emplace_back(item.get<std::string>())) > most_bytes) {
      throw Refusal(413, "`{}`[{}] has over {} bytes, which is the limit", name, all.size() - 1,
                    most_bytes);
    }
  }
  return all;
}

std::string Fields::fingerprint(const std::set<std::string>& names) const {
  std::string all;
  for (const std::string& name : names) {
    if (const Json* const value = find(name.c_str())) all += " " + name + "=" + value->dump();
  }
  return all;
}

}  // namespace heed::server
