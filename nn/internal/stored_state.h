// What every kind of saved tensors shares: a versioned header, and loading that is all or nothing.
#pragma once

#include <heed/core/safetensors.h>

namespace heed::detail {

struct StoredFormat {
  const char* name;
  int version;

  Metadata metadata() const;
  static bool is_heeds(const Metadata& metadata);
  // An error for another format, or a newer version of this one.
  void check(const Metadata& metadata, const std::filesystem::path& path) const;
};

// Whether `restore` would take `value` for `target`.
bool can_restore(const Tensor& target, const Tensor& value);

// Copies `given` into `targets`, converting between kinds of float. If anything is missing, extra
// or misshapen, the error starts with `source` and lists it, and no target changes.
void restore(const NamedTensors& targets, const NamedTensors& given, const std::string& source);

// A file that leaves a frozen tensor out keeps this text in its metadata, under "frozen:NAME".
inline constexpr std::string_view frozen_prefix = "frozen:";
std::string frozen_signature(const Tensor& x);

// Constant copies.
NamedTensors snapshot(const NamedTensors& tensors);

}  // namespace heed::detail
