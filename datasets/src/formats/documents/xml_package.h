// A zip archive of XML files, as Office writes, read with libarchive and Expat.
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <expat.h>
#include <heed/core/error.h>

#include <array>
#include <exception>
#include <functional>
#include <memory>
#include <new>

#include "datasets/src/io/compression.h"
#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

// Without its namespace's prefix.
inline std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

struct XmlAttributes {
  // Empty if the element lacks it.
  std::string_view operator[](std::string_view name) const {
    for (const char** pair = pairs; *pair != nullptr; pair += 2) {
      if (local_name(pair[0]) == name) return pair[1];
    }
    return {};
  }

  const char** pairs;
};

struct XmlHandler {
  std::function<void(std::string_view tag, XmlAttributes)> on_start;
  // `text` is what has come since the last tag.
  std::function<void(std::string_view tag, const std::string& text)> on_end = {};
};

class XmlPackage {
 public:
  XmlPackage(std::string_view bytes, const std::string& name, Index max_bytes)
      : bytes_(bytes), name_(name), max_bytes_(max_bytes) {}

  // False if there is no such member.
  bool parse(const std::string& member, const XmlHandler& handler) {
    const std::unique_ptr<archive, decltype(&archive_read_free)> zip(archive_read_new(),
                                                                     archive_read_free);
    if (!zip) throw std::bad_alloc();
    archive_read_support_format_zip_seekable(zip.get());
    if (archive_read_open_memory(zip.get(), bytes_.data(), bytes_.size()) != ARCHIVE_OK)
      fail("it is cut off, or has no directory");
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(zip.get(), &entry)) != ARCHIVE_EOF;) {
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail(archive_fault(zip.get()));
      count(header_bytes);
      const char* path = archive_entry_pathname(entry);
      if (path == nullptr || !is_same_member(path, member)) continue;
      parse_member(zip.get(), member, handler);
      return true;
    }
    return false;
  }

  // Adds to what the package has unpacked to.
  void count(Index bytes) { check_unpacked_size(name_, unpacked_ += bytes, max_bytes_); }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error("{}: the workbook is damaged ({})", name_, printable(cause));
  }

 private:
  static constexpr Index header_bytes = 64;

  struct Parse {
    // Exceptions must not unwind through Expat.
    template <class Step>
    static void guard(void* self, const Step& step) noexcept {
      auto& parse = *static_cast<Parse*>(self);
      try {
        if (!parse.failure) step(parse);
      } catch (...) {
        parse.failure = std::current_exception();
        XML_StopParser(parse.parser.get(), XML_FALSE);
      }
    }

    const XmlPackage& package;
    const XmlHandler& handler;
    std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser{XML_ParserCreate(nullptr),
                                                                        XML_ParserFree};
    std::string text = {};
    Index depth = 0;
    Index bytes_since_tag = 0;
    std::exception_ptr failure = {};
  };

  // Their names are alike in any case.
  static bool is_same_member(std::string_view path, std::string_view wanted) {
    const auto plain = [](unsigned char c) { return c == '\\' ? '/' : std::tolower(c); };
    return std::ranges::equal(path, wanted, {}, plain, plain);
  }

  static void set_handlers(Parse& whole) {
    XML_Parser parser = whole.parser.get();
    XML_SetUserData(parser, &whole);
    XML_SetStartElementHandler(parser, [](void* self, const char* tag, const char** attributes) {
      Parse::guard(self, [&](Parse& parse) {
        if (++parse.depth > max_xml_depth) parse.package.fail("its XML is nested too deeply");
        parse.text.clear();
        parse.bytes_since_tag = 0;
        parse.handler.on_start(local_name(tag), {attributes});
      });
    });
    XML_SetEndElementHandler(parser, [](void* self, const char* tag) {
      Parse::guard(self, [&](Parse& parse) {
        --parse.depth;
        if (parse.handler.on_end) parse.handler.on_end(local_name(tag), parse.text);
        parse.text.clear();
      });
    });
    XML_SetCharacterDataHandler(parser, [](void* self, const char* text, int size) {
      Parse::guard(self, [&](Parse& parse) { parse.text.append(text, size); });
    });
    // Workbooks have none, and its entities could expand without end.
    XML_SetStartDoctypeDeclHandler(
        parser, [](void* self, const char*, const char*, const char*, int) {
          Parse::guard(self, [](Parse& parse) { parse.package.fail("its XML has a DOCTYPE"); });
        });
  }

  void parse_member(archive* zip, const std::string& member, const XmlHandler& handler) {
    Parse parse{*this, handler};
    if (!parse.parser) throw std::bad_alloc();
    set_handlers(parse);
    std::array<char, 1 << 16> block;
    for (la_ssize_t size = 1; size > 0;) {
      size = archive_read_data(zip, block.data(), block.size());
      if (size < 0) fail(archive_fault(zip));
      count(size);
      if ((parse.bytes_since_tag += size) > max_record_bytes)
        throw Error("{}: a cell is over the limit of {} MB", name_, max_record_bytes >> 20);
      const XML_Status status =
          XML_Parse(parse.parser.get(), block.data(), static_cast<int>(size), size == 0 ? 1 : 0);
      if (parse.failure) std::rethrow_exception(parse.failure);
      if (status != XML_STATUS_OK)
        fail(fmt::format("{}: {}", member, XML_ErrorString(XML_GetErrorCode(parse.parser.get()))));
    }
  }

  std::string_view bytes_;
  const std::string& name_;
  Index max_bytes_;
  Index unpacked_ = 0;
};

}  // namespace heed::datasets::detail
