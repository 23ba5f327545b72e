#pragma once

#include <heed/core/error.h>

#include <nlohmann/json.hpp>

namespace heed::datasets::detail {

// The object in the text of a file, once its "format" and "version" have proved right. Messages
// call it `kind`.
inline nlohmann::json parse_versioned_json(std::string_view text, const std::string& name,
                                           std::string_view kind, const char* format,
                                           std::uint64_t newest_version) {
  auto file = nlohmann::json::parse(text, nullptr, false);
  if (file.is_discarded()) throw Error("{}: damaged {}: not valid JSON in UTF-8", name, kind);
  if (!file.is_object() || file["format"] != format) {
    throw Error("{}: not a {}: its \"format\" is not \"{}\"", name, kind, format);
  }
  const nlohmann::json& version = file["version"];
  if (!version.is_number_unsigned() || version == 0) {
    throw Error("{}: damaged {}: \"version\" is not a positive integer", name, kind);
  }
  if (version.get<std::uint64_t>() > newest_version) {
    throw Error("{}: {} version {} needs a newer heed; this one reads up to version {}", name, kind,
                version.dump(), newest_version);
  }
  return file;
}

}  // namespace heed::datasets::detail
