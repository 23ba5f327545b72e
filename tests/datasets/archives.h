// Small archives and folders for tests to read.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace heed::testing {

struct Member {
  std::string path;
  std::string bytes;
  std::string link_to = {};
};
using Members = std::vector<Member>;

enum class Packing { tar, tar_gz, zip, gz, tar_xz, seven_zip };

inline std::string packed(const Members& members, Packing packing = Packing::tar_gz) {
  std::string bytes;
  const auto append = [](archive*, void* to, const void* block, std::size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  archive* writer = archive_write_new();
  if (packing == Packing::gz) {
    archive_write_set_format_raw(writer);
  } else if (packing == Packing::seven_zip) {
    archive_write_set_format_7zip(writer);
  } else {
    archive_write_set_format(
        writer, packing == Packing::zip ? ARCHIVE_FORMAT_ZIP : ARCHIVE_FORMAT_TAR_USTAR);
  }
  if (packing == Packing::tar_gz || packing == Packing::gz) archive_write_add_filter_gzip(writer);
  if (packing == Packing::tar_xz) archive_write_add_filter_xz(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const Member& member : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.path.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(member.bytes));
    if (!member.link_to.empty()) archive_entry_set_hardlink(entry, member.link_to.c_str());
    archive_write_header(writer, entry);
    archive_write_data(writer, member.bytes.data(), member.bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

inline std::string gzipped(const std::string& bytes) { return packed({{"", bytes}}, Packing::gz); }

inline void unpack(const Members& members, const ScratchFolder& folder) {
  for (const Member& member : members) folder.write(member.path, member.bytes);
}

// The least that passes for IMDB, and then `extra`.
inline Members tiny_imdb(const Members& extra = {}) {
  Members members = {{"aclImdb/test/pos/0_9.txt", "Superb."},
                     {"aclImdb/train/pos/0_8.txt", "Great."},
                     {"aclImdb/test/neg/0_2.txt", "Awful."},
                     {"aclImdb/train/neg/0_1.txt", "Dull."}};
  members.insert(members.end(), extra.begin(), extra.end());
  return members;
}

}  // namespace heed::testing
