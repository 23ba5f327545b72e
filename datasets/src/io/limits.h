// What the readers refuse. docs/reference/input-files.md states the same figures.
#pragma once

#include <heed/core/dtype.h>

#include <limits>

namespace heed::datasets::detail {

inline constexpr Index max_record_bytes = 16 << 20;
inline constexpr Index max_classes = 100'000;
inline constexpr Index max_json_depth = 64;
inline constexpr Index max_json_document_bytes = Index{2} << 30;
inline constexpr Index max_xml_depth = 64;
inline constexpr Index max_sheet_rows = 1 << 20;  // This and the next are Excel's own.
inline constexpr Index max_sheet_columns = 1 << 14;
inline constexpr Index max_folder_depth = 32;
inline constexpr Index max_vector_width = 4096;

// These four are in docs/reference/pair-files.md.
inline constexpr Index min_sample_rate = 1'000;
inline constexpr Index max_sample_rate = 192'000;
inline constexpr Index max_recording_seconds = 600;
inline constexpr Index max_sound_file_bytes = 256 << 20;

// Text packs to about a third. The ratio stops a small file from filling the memory.
inline constexpr Index max_unpacked_bytes = Index{8} << 30;
inline constexpr Index max_unpacking_ratio = 100;
inline constexpr Index always_unpacked_bytes = 256 << 20;
// For readers that keep little of what they read.
inline constexpr Index any_unpacked_size = std::numeric_limits<Index>::max();

// How many lines are searched for a header, a separator or a format.
inline constexpr Index sampled_lines = 100;

}  // namespace heed::datasets::detail
