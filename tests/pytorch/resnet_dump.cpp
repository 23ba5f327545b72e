// ResNet-18 (He et al. 2016) with the names of timm and torchvision, for agree_resnet.py.
//   resnet_dump WEIGHTS INPUT OUTPUT
// INPUT holds "images", channels first. OUTPUT gets their "logits", and then from one training
// pass its "training logits" and the whole state that it leaves.
#include <heed/heed.h>

using namespace heed;

namespace {

struct NormalizedConv {
  NormalizedConv(const nn::Scope& conv_scope, const nn::Scope& norm_scope, Index in, Index out,
                 Index size, Index stride)
      : conv(conv_scope, in, out, size, {.stride = stride, .padding = size / 2, .bias = false}),
        norm(norm_scope, out) {}

  Tensor operator()(const Tensor& x) const { return norm(conv(x)); }

  nn::Conv2D conv;
  nn::BatchNorm norm;
};

struct BasicBlock {
  BasicBlock(const nn::Scope& scope, Index in, Index out)
      : first(scope / "conv1", scope / "bn1", in, out, 3, out / in),
        second(scope / "conv2", scope / "bn2", out, out, 3, 1) {
    if (out > in) downsample.emplace(scope / "downsample.0", scope / "downsample.1", in, out, 1, 2);
  }

  Tensor operator()(const Tensor& x) const {
    return relu(second(relu(first(x))) + (downsample ? (*downsample)(x) : x));
  }

  NormalizedConv first, second;
  std::optional<NormalizedConv> downsample;
};

struct ResNet18 {
  explicit ResNet18(const nn::Scope& scope)
      : stem(scope / "conv1", scope / "bn1", 3, 64, 7, 2), fc(scope / "fc", 512, 1000) {
    for (Index stage = 1, in = 64, out = 64; stage <= 4; ++stage, in = out, out *= 2) {
      blocks.emplace_back(scope / fmt::format("layer{}", stage) / 0, in, out);
      blocks.emplace_back(scope / fmt::format("layer{}", stage) / 1, out, out);
    }
  }

  Tensor operator()(const Tensor& images) const {
    Tensor x = max_pool2d(relu(stem(images)), 3, {.stride = 2, .padding = 1});
    for (const BasicBlock& block : blocks) x = block(x);
    return fc(global_avg_pool2d(x));
  }

  NormalizedConv stem;
  std::vector<BasicBlock> blocks;
  nn::Linear fc;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  nn::Parameters parameters;
  const ResNet18 model(parameters.root());
  parameters.load(argv[1]);
  const Tensor images = permute(load_safetensors(argv[2]).at("images"), {0, 2, 3, 1});

  NamedTensors out = parameters.state();
  out["logits"] = model(images);
  const Tape training({.record = false, .training = true});
  out["training logits"] = model(images);
  save_safetensors(argv[3], out);
}
