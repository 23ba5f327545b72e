#include "tests/cases/cases.h"

namespace heed::testing {

inline Sequences uneven_tags() { return sequences({{0, 1}, {}, {1, 2, 2}, {0, 0, 1, 2}}); }
inline Sequences uneven_labels() { return sequences({{1}, {}, {2, 2}, {3, 1}}); }

// The tags O, B and I, where I follows neither O nor the start.
inline nn::CRFOptions spans_only() {
  return {.allowed_transitions = tensor({{1, 1, 0}, {1, 1, 1}, {1, 1, 1}}) > 0,
          .allowed_start = tensor({true, true, false})};
}

const Family<OpCase> structured_ops{
    {"crf_log_partition", {{9, 3}, {3, 3}}, OP(crf_log_partition(uneven(x[0]), {x[1]}))},
    {"crf_log_likelihood",
     {{9, 3}, {3, 3}, {2, 3}},
     OP(crf_log_likelihood(uneven(x[0]), uneven_tags(), {x[1], x[2][0], x[2][1]}))},
    {"crf_loss", {{9, 3}, {3, 3}}, OP(crf_loss(uneven(x[0]), uneven_tags(), {x[1]}))},
    {"crf_marginals",
     {{9, 3}, {3, 3}, {2, 3}},
     OP(crf_marginals(uneven(x[0]), {x[1], x[2][0], x[2][1]}).values())},

    {"ctc_loss", {{9, 4}}, OP(ctc_loss(log_softmax(uneven(x[0]), -1), uneven_labels()))},
    {"ctc_loss, unreduced, with the blank last",
     {{9, 5}},
     OP(ctc_loss(log_softmax(uneven(x[0]), -1), sequences({{0, 1}, {}, {}, {3, 0, 3}}),
                 {.blank = 4, .reduction = Reduction::none}))},
    {"ctc_loss, summed, with impossible targets",
     {{9, 4}},
     OP(ctc_loss(log_softmax(uneven(x[0]), -1), sequences({{1, 1}, {2}, {2, 3}, {3}}),
                 {.reduction = Reduction::sum, .zero_infinity = true}))},
};

const Family<LayerCase> structured_layers{
    {"CRF", {{9, 3}}, LAYER(nn::CRF(s, 3), layer(uneven(x[0]), uneven_tags()))},
    {"CRF, constrained",
     {{9, 3}},
     LAYER(nn::CRF(s, 3, spans_only()), cat({flat(layer.loss(uneven(x[0]), uneven_tags())),
                                             flat(layer.marginals(uneven(x[0])))}))},
};

}  // namespace heed::testing
