#include "datasets/src/io/text_files.h"

#include <heed/core/error.h>

#include <nlohmann/json.hpp>

#include "datasets/src/io/charset_decoder.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

Index last_line_number(std::string_view text) {
  Index number = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && !text.substr(at).starts_with("\r\n"))) ++number;
  }
  return number;
}

}  // namespace

std::string decoded_text(std::string bytes, const std::string& encoding, const std::string& name) {
  CharsetDecoder decoder(encoding);
  decoder.apply_bom(bytes);
  std::string text;
  const bool is_good = decoder.decode(bytes, /*is_last=*/true, text);
  if (const auto nul = text.find('\0'); !is_good || nul != std::string::npos) {
    throw Error("{}, line {}: {}", name, last_line_number(text.substr(0, nul)),
                nul == std::string::npos ? decoder.error_message() : std::string(nul_message));
  }
  bytes.assign(text, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  return bytes;
}

FolderRows::FolderRows(const std::filesystem::path& folder, std::string encoding, bool has_sounds)
    : ByteStream(folder.string()),
      folder_(has_sounds ? canonical(folder)
                         : folder),  // A saved table must find them from anywhere.
      encoding_(std::move(encoding)),
      has_sounds_(has_sounds) {
  for (const std::string& path : FileTree(folder, any_unpacked_size).list())
    ((has_sounds ? is_sound_file(path) : is_text_file(path)) ? paths_ : others_).push_back(path);
  if (paths_.empty()) {
    throw Error(
        "{}: the folder has no {}; it holds {}", name(),
        has_sounds ? "sound files" : "text files, such as .txt, so give a table by its own name",
        others_.empty() ? "no files" : excerpts(others_));
  }
}

std::string_view FolderRows::fetch() {
  for (block_.clear(); block_.size() < block_bytes && next_ < paths_.size(); ++next_) {
    const std::filesystem::path path = (folder_ / paths_[next_]).lexically_normal();
    if (!is_utf8(path.native()))
      throw Error("{}: the file's name is not UTF-8; rename it", printable(path.native()));
    nlohmann::ordered_json row{{"file", path.native()}};
    if (!has_sounds_) {
      FileStream file(folder_ / paths_[next_]);
      row["text"] =
          decoded_text(read_all(file, max_record_bytes, "one text"), encoding_, file.name());
    }
    block_ += row.dump() + "\n";
  }
  return block_;
}

}  // namespace heed::datasets::detail
