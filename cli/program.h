// The heed program as a function, so that the Python package can hold it too.
#pragma once

namespace heed::cli {

// Takes over the process's signals and standard streams, and returns its exit code.
int run_program(int argc, char** argv);

}  // namespace heed::cli
