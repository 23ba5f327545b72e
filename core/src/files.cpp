#include <fcntl.h>
#include <heed/core/detail/files.h>
#include <heed/core/error.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

namespace heed::detail {
namespace {

std::string last_system_error() { return std::generic_category().message(errno); }

std::int64_t nanoseconds_of(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) {
    const bool is_missing = errno == ENOENT;
    const std::string cause = last_system_error();
    if (is_missing) throw MissingFile("cannot read {}: {}", path.string(), cause);
    throw Error("cannot read {}: {}", path.string(), cause);
  }
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    throw Error("cannot read {}: {}", path.string(),
                S_ISDIR(status.st_mode) ? "Is a directory" : "it is not a regular file");
  }
  size_ = status.st_size;
  identity_ = {status.st_dev, status.st_ino};
  written_at_ = nanoseconds_of(status.st_mtim);
}

InputFile::InputFile(const InputFile& other)
    : path_(other.path_),
      size_(other.size_),
      identity_(other.identity_),
      written_at_(other.written_at_),
      descriptor_(fcntl(other.descriptor_, F_DUPFD_CLOEXEC, 0)) {
  if (descriptor_ < 0) throw Error("cannot read {}: {}", path_.string(), last_system_error());
}

InputFile::~InputFile() { close(descriptor_); }

std::shared_ptr<const InputFile> InputFile::shared() const {
  return std::shared_ptr<const InputFile>(new InputFile(*this));
}

std::shared_ptr<const std::int8_t> InputFile::mapped() const {
  void* const first = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (first == MAP_FAILED) throw Error("cannot map {}: {}", path_.string(), last_system_error());
  return {static_cast<std::int8_t*>(first), [size = size_](void* bytes) { munmap(bytes, size); }};
}

void InputFile::check_unchanged() const {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (checked_at_ == nanoseconds_of(now)) return;
  if (struct stat status{};
      fstat(descriptor_, &status) == 0 &&
      (std::cmp_not_equal(status.st_size, size_) || nanoseconds_of(status.st_mtim) != written_at_))
    throw Error("{} was written over while its model was in use; load it again", path_.string());
  checked_at_ = nanoseconds_of(now);
}

void InputFile::read(std::uint64_t offset, void* destination, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor_, static_cast<char*>(destination) + done, bytes - done,
                                static_cast<off_t>(offset + done));
    if (count > 0) {
      done += count;
    } else if (count == 0 || errno != EINTR) {
      throw Error("cannot read {}: {}", path_.string(),
                  count == 0 ? "it ends early" : last_system_error());
    }
  }
}

std::string InputFile::read_all() const {
  std::string bytes(size_, '\0');
  read(0, bytes.data(), bytes.size());
  return bytes;
}

void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;  // One may be allowed to write to a folder, and not to open it.
  // EINVAL is from a file system that cannot flush folders.
  const std::string cause = fsync(descriptor) != 0 && errno != EINVAL ? last_system_error() : "";
  close(descriptor);
  if (!cause.empty()) throw Error("cannot write {}: {}", folder.string(), cause);
}

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  // Renaming would replace a link or a device itself, and forget the old file's permissions.
  std::error_code absent;
  const std::filesystem::file_status old = status(path_, absent);
  if (exists(old) && !is_regular_file(old))
    throw Error("cannot write {}: it is not a regular file", path_.string());
  if (exists(old) && is_symlink(path_)) path_ = canonical(path_);
  static std::atomic<int> files_made = 0;
  temporary_ = fmt::format("{}.{}-{}.part", path_.string(), getpid(), files_made++);
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
  if (exists(old)) fchmod(descriptor_, static_cast<mode_t>(old.permissions()));
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0) fail();
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  sync_folder(path_.parent_path());
}

void AtomicFile::fail() const {
  const std::string cause = last_system_error();
  throw Error("cannot write {}: {}", path_.string(), cause);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void remove_unfinished_copies(const std::filesystem::path& path) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(path.filename().string() + ".") && name.ends_with(".part")) {
      remove(entry.path(), ignored);
    }
  }
}

FolderLock::FolderLock(const std::filesystem::path& folder) {
  std::error_code error;
  if (create_directories(folder, error)) sync_folder(folder / "..");
  if (error) throw Error("cannot create {}: {}", folder.string(), error.message());
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) throw Error("cannot open {}: {}", folder.string(), last_system_error());
  // Any other failure means a file system without locks, which is no reason to refuse work.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw Error("{} is in use by another run; wait for it, or choose another folder",
                folder.string());
  }
}

FolderLock::~FolderLock() {
  flock(descriptor_, LOCK_UN);  // Closing would leave it with any child that was forked meanwhile.
  close(descriptor_);
}

}  // namespace heed::detail
