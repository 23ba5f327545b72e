// A request's body: one JSON object, whose values are scalars or arrays of strings.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "cli/server/messages.h"
#include "cli/server/options.h"

namespace heed::server {

using Json = nlohmann::ordered_json;

// Each function throws a Refusal that names the field. A null is the same as no value.
class Fields {
 public:
  // It stops at the first key that is not `known`, at deeper nesting, and at an array of over
  // `most_items`, so no body costs more than its own size.
  Fields(std::string_view body, const std::set<std::string>& known, Index most_items);

  bool has(const char* name) const { return find(name) != nullptr; }

  std::optional<Index> whole_number(const char* name, Index least, Index most) const;
  std::optional<double> number(const char* name, double least, double most) const;
  bool flag(const char* name) const;
  std::optional<std::string> text(const char* name, Index most_bytes) const;
  // An array's, or a lone string.
  std::optional<std::vector<std::string>> texts(const char* name, Index most_bytes) const;

  // The same for any two bodies that agree in those fields.
  std::string fingerprint(const std::set<std::string>& names) const;

 private:
  const Json* find(const char* name) const;

  Json object_;
};

}  // namespace heed::server
