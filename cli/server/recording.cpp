#include "cli/server/recording.h"

#include <heed/core/error.h>
#include <sys/mman.h>

#include <system_error>

#include "cli/server/descriptor.h"

namespace heed::server {

void with_recording(const std::string& bytes, const std::function<void(const std::string&)>& use) {
  const Descriptor file(memfd_create("recording", MFD_CLOEXEC));
  if (file.get() < 0 || write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
    throw std::system_error(errno, std::generic_category(), "cannot hold the recording");
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  try {
    use(path);
  } catch (const Error& error) {
    std::string message = error.what();
    if (const std::size_t at = message.find(path); at != message.npos)
      message.replace(at, path.size(), "the recording");
    throw Error(message);
  }
}

}  // namespace heed::server
