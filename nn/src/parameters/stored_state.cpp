#include "nn/internal/stored_state.h"

#include <charconv>

#include "core/internal/stamp.h"

namespace heed::detail {
namespace {

constexpr const char* format_key = "heed_format";
constexpr const char* version_key = "heed_format_version";
constexpr std::size_t most_listed = 12;

std::string listed(const char* heading, const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t i = 0; i < items.size() && i < most_listed; ++i) {
    text += i == 0 ? fmt::format("; {}: {}", heading, items[i]) : ", " + items[i];
  }
  if (items.size() > most_listed) text += fmt::format(" and {} more", items.size() - most_listed);
  return text;
}

}  // namespace

Metadata StoredFormat::metadata() const {
  return {{format_key, name}, {version_key, std::to_string(version)}};
}

bool StoredFormat::is_heeds(const Metadata& metadata) { return metadata.contains(format_key); }

void StoredFormat::check(const Metadata& metadata, const std::filesystem::path& path) const {
  if (!is_heeds(metadata) || metadata.at(format_key) != name) {
    throw Error("{} is not a {} file{}", path.string(), name,
                is_heeds(metadata) ? " but " + metadata.at(format_key) : "");
  }
  const std::string text = metadata.contains(version_key) ? metadata.at(version_key) : "";
  int found = 0;
  std::from_chars(text.data(), text.data() + text.size(), found);
  if (found < 1 || found > version) {
    throw Error("{} has format version '{}', and this heed reads up to {}; use a newer heed",
                path.string(), text, version);
  }
}

bool can_restore(const Tensor& target, const Tensor& value) {
  const bool converts = is_floating(value.dtype()) && is_floating(target.dtype());
  return value.shape() == target.shape() && (value.dtype() == target.dtype() || converts);
}

std::string frozen_signature(const Tensor& x) {
  return fmt::format("{} {} {:016x}", x.dtype(), x.shape(), hash_elements(x));
}

void restore(const NamedTensors& targets, const NamedTensors& given, const std::string& source) {
  std::vector<std::string> missing, extra, misshapen;
  for (const auto& [name, target] : targets) {
    const auto found = given.find(name);
    if (found == given.end() || !found->second.defined()) {
      missing.push_back(name);
      continue;
    }
    const Tensor& value = found->second;
    if (!can_restore(target, value)) {
      misshapen.push_back(fmt::format("{} is {} {} instead of {} {}", name, value.dtype(),
                                      value.shape(), target.dtype(), target.shape()));
    }
  }
  for (const auto& [name, value] : given) {
    if (!targets.contains(name)) extra.push_back(name);
  }
  const std::string faults =
      listed("missing", missing) + listed("extra", extra) + listed("misshapen", misshapen);
  if (!faults.empty()) throw Error("{} does not fit{}", source, faults);

  for (const auto& [name, target] : targets) {
    const Tensor value = given.at(name).detach();
    if (&storage(value) == &storage(target) && element_offset(value) == element_offset(target) &&
        strides(value) == strides(target))
      continue;
    Tensor(target).assign(value.dtype() == target.dtype() ? value : copied(value, target.dtype()));
  }
}

NamedTensors snapshot(const NamedTensors& tensors) {
  NamedTensors copies;
  for (const auto& [name, tensor] : tensors) copies.emplace(name, copied(tensor));
  return copies;
}

}  // namespace heed::detail
