#include "tests/cases/cases.h"

namespace heed::testing {

const Family<OpCase> everyday_ops{
    {"gelu, tanh", {{37}}, OP(gelu(x[0] * 2, {.approximate = Approximate::tanh}))},
};

}  // namespace heed::testing
