#include <heed/core/error.h>
#include <xxhash.h>

#include <algorithm>

#include "models/src/store/model_files.h"

// Its results are stored, and they changed from one version to the next until 0.8.0.
static_assert(XXH_VERSION_NUMBER >= 800, "XXH3 needs xxHash 0.8.0 or newer");

namespace heed::models {
namespace {

// Each piece is hashed while it is still in the cache.
constexpr std::size_t hashed_piece_bytes = 1 << 18;

class RunningHash {
 public:
  RunningHash() {
    if (!state_) throw std::bad_alloc();
    reset();
  }

  void reset() { XXH3_64bits_reset(state_.get()); }
  void add(const void* bytes, std::size_t count) { XXH3_64bits_update(state_.get(), bytes, count); }
  std::string text() const { return fmt::format("xxh3:{:016x}", XXH3_64bits_digest(state_.get())); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
};

class CheckedFile : public detail::InputFile {
 public:
  CheckedFile(const std::filesystem::path& path, std::string checksum)
      : InputFile(path), checksum_(std::move(checksum)) {}

  void read(std::uint64_t offset, void* destination, std::size_t bytes) const override {
    if (offset == 0) hash_.reset();
    for (std::size_t done = 0; done < bytes; done += hashed_piece_bytes) {
      char* const piece = static_cast<char*>(destination) + done;
      const std::size_t count = std::min(hashed_piece_bytes, bytes - done);
      InputFile::read(offset + done, piece, count);
      hash_.add(piece, count);
    }
    if (offset + bytes == size() && hash_.text() != checksum_) {
      throw Error(
          "{} is damaged, or belongs to another model: its checksum is {}, and config.json has {}",
          path().string(), hash_.text(), checksum_);
    }
  }

  // Only after one pass that checks it.
  std::shared_ptr<const InputFile> shared() const override {
    std::string piece(hashed_piece_bytes, '\0');
    for (std::uint64_t done = 0; done < size(); done += piece.size())
      read(done, piece.data(), std::min<std::uint64_t>(piece.size(), size() - done));
    return InputFile::shared();
  }

 private:
  std::string checksum_;
  mutable RunningHash hash_;
};

}  // namespace

std::string file_checksum(const std::filesystem::path& path) {
  const detail::InputFile file(path);
  RunningHash hash;
  std::string piece;
  for (std::uint64_t done = 0; done < file.size(); done += piece.size()) {
    piece.resize(std::min<std::uint64_t>(hashed_piece_bytes, file.size() - done));
    file.read(done, piece.data(), piece.size());
    hash.add(piece.data(), piece.size());
  }
  return hash.text();
}

std::unique_ptr<detail::InputFile> open_checked(const std::filesystem::path& path,
                                                std::string checksum) {
  return std::make_unique<CheckedFile>(path, std::move(checksum));
}

}  // namespace heed::models
