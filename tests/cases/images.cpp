#include "tests/cases/cases.h"

namespace heed::testing {

// Shorter and wider, with and without aligned corners.
inline Tensor resized(const Tensor& x, Interpolation mode) {
  return cat({interpolate(x, {3, 8}, {mode}), interpolate(x, {4, 8}, {mode, true}),
              interpolate(x, {1, 8}, {mode, true})},
             1);
}

const Family<OpCase> image_ops{
    {"conv2d", {{2, 5, 6, 3}, {4, 3, 3, 2}}, OP(conv2d(x[0], x[1], {}, {.padding = 1}))},
    {"conv2d, strided and dilated",
     {{2, 7, 8, 2}, {3, 2, 2, 3}},
     OP(conv2d(x[0], x[1], {}, {.stride = {2, 3}, .padding = {0, 2}, .dilation = {3, 2}}))},
    {"conv2d, wide",
     {{2, 6, 7, 40}, {70, 40, 3, 3}},
     OP(conv2d(x[0], x[1], {}, {.stride = 2, .padding = 1}))},
    {"conv2d, depthwise",
     {{1, 4, 3, 19}, {19, 1, 3, 2}},
     OP(conv2d(x[0], x[1], {}, {.padding = Padding::same, .groups = 19}))},
    {"conv2d, two filters a channel",
     {{2, 5, 4, 3}, {6, 1, 2, 2}},
     OP(conv2d(x[0], x[1], {}, {.stride = 2, .groups = 3}))},
    {"conv_transpose2d",
     {{2, 3, 4, 4}, {4, 3, 3, 2}},
     OP(conv_transpose2d(x[0], x[1], {},
                         {.stride = {2, 3},
                          .padding = {1, 0},
                          .output_padding = 1,
                          .dilation = {1, 2},
                          .groups = 2}))},
    {"conv1d, depthwise",
     {{9, 3}, {3, 1, 3}},
     OP(conv1d(uneven(x[0]), x[1], {}, {.stride = 2, .padding = Padding::causal, .groups = 3})
            .values())},
    {"conv1d, depthwise and padded",
     {{9, 3}, {3, 1, 2}},
     OP(conv1d(uneven(x[0]), x[1], {}, {.stride = 2, .padding = 3, .groups = 3}).values())},
    {"conv_transpose1d",
     {{9, 4}, {4, 3, 3}},
     OP(conv_transpose1d(
            uneven(x[0]), x[1], {},
            {.stride = 3, .padding = 2, .output_padding = 1, .dilation = 2, .groups = 2})
            .values())},
    {"max_pool2d", {{2, 5, 4, 9}}, OP(max_pool2d(x[0], 2))},
    {"max_pool2d, overlapping",
     {{2, 6, 7, 3}},
     OP(max_pool2d(x[0], {3, 2},
                   {.stride = 2, .padding = 1, .dilation = {1, 2}, .ceil_mode = true}))},
    {"avg_pool2d",
     {{2, 6, 5, 3}},
     OP(avg_pool2d(x[0], {3, 2}, {.stride = 2, .padding = 1, .ceil_mode = true}))},
    {"avg_pool2d, not counting the padding",
     {{1, 4, 5, 9}},
     OP(avg_pool2d(x[0], 3, {.stride = 1, .padding = 1, .count_include_pad = false}))},
    {"adaptive_max_pool2d", {{2, 7, 3, 3}}, OP(adaptive_max_pool2d(x[0], {3, 4}))},
    {"adaptive_avg_pool2d", {{2, 7, 3, 3}}, OP(adaptive_avg_pool2d(x[0], {3, 4}))},
    {"global_max_pool2d", {{2, 3, 4, 5}}, OP(global_max_pool2d(x[0]))},
    {"global_avg_pool2d", {{2, 3, 4, 5}}, OP(global_avg_pool2d(x[0]))},
    {"upsample_nearest2d", {{2, 3, 2, 3}}, OP(upsample_nearest2d(x[0], {2, 3}))},
    {"interpolate, nearest", {{2, 7, 3, 2}}, OP(interpolate(x[0], {3, 8}))},
    {"interpolate, bilinear", {{2, 7, 3, 2}}, OP(resized(x[0], Interpolation::bilinear))},
    {"interpolate, bicubic", {{2, 7, 3, 2}}, OP(resized(x[0], Interpolation::bicubic))},
    {"batch_norm", {{2, 3, 4, 5}}, OP(batch_norm(x[0], {}, {}))},
    {"batch_norm, by running statistics",
     {{6, 3}, {2, 3}},
     OP(batch_norm(x[0], arange(3, x[0].dtype()), arange(1, 4, 1, x[0].dtype()), x[1][0], x[1][1],
                   {.training = false}))},
    {"group_norm", {{3, 5, 6}}, OP(group_norm(x[0], 3))},
};

const Family<LayerCase> image_layers{
    {"Conv2D",
     {{2, 5, 4, 4}},
     LAYER(nn::Conv2D(s, 4, 6, {3, 2}, {.padding = Padding::same, .groups = 2}), layer(x[0]))},
    {"ConvTranspose2D",
     {{2, 3, 2, 3}},
     LAYER(nn::ConvTranspose2D(s, 3, 2, 4, {.stride = 2, .padding = 1}), layer(x[0]))},
    {"ConvTranspose1D",
     {{2, 5, 3}},
     LAYER(nn::ConvTranspose1D(s, 3, 2, 4, {.stride = 2, .padding = 1}), layer(x[0]))},
    {"Conv1D, groups",
     {{2, 9, 4}},
     LAYER(nn::Conv1D(s, 4, 6, 3, {.stride = 2, .dilation = 2, .groups = 2}), layer(x[0]))},
    {"BatchNorm",
     {{2, 3, 2, 9}},
     LAYER(nn::BatchNorm(s, 9, {.eps = 0.01, .track_running_stats = false}), layer(x[0]))},
    {"BatchNorm of sequences",
     {{9, 3}},
     LAYER(nn::BatchNorm(s, 3, {.track_running_stats = false}), layer(uneven(x[0])))},
    {"GroupNorm", {{2, 3, 2, 12}}, LAYER(nn::GroupNorm(s, 3, 12, {.eps = 0.01}), layer(x[0]))},
    {"GroupNorm of sequences", {{9, 6}}, LAYER(nn::GroupNorm(s, 2, 6), layer(uneven(x[0])))},
};

}  // namespace heed::testing
