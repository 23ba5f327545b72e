// A speech model reads its inputs from paths. No client may name one, so each sends the bytes.
#pragma once

#include <functional>
#include <string>

namespace heed::server {

// Calls `use` with the path of a file in memory that holds `bytes`. An Error from it says "the
// recording" in place of that path.
void with_recording(const std::string& bytes, const std::function<void(const std::string&)>& use);

}  // namespace heed::server
