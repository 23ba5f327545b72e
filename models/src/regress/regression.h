// The task of giving a text a number.
#pragma once

#include "models/src/pipeline/task.h"

namespace heed::models {

const Task& regression();

}  // namespace heed::models
