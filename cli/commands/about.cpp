// The commands that describe heed itself.
#include <heed/core/runtime.h>
#include <heed/datasets/audio.h>
#include <heed/datasets/codec.h>
#include <heed/datasets/locate.h>
#include <heed/models/catalog.h>
#include <heed/optim/ranks.h>

#include "commands/commands.h"
#include "terminal/output.h"

namespace heed::cli {

void list_models(const Arguments& arguments) {
  Json list = Json::array();
  for (const models::ModelInfo& model :
       arguments.model.empty()
           ? models::bundled_models()
           : std::vector{models::model_info(arguments.model, arguments.training.task)}) {
    Json settings;
    if (!arguments.json)
      print_line("{} ({})\n  {}. Its settings, for --set:", model.name, detail::listed(model.tasks),
                 model.description);
    for (const models::SettingInfo& setting : model.settings) {
      settings[setting.name] = {{"default", setting.default_value},
                                {"description", with_flags(setting.description)}};
      if (!arguments.json)
        print_line("    {:<22} {}", setting.name + "=" + setting.default_value,
                   with_flags(setting.description));
    }
    list.push_back({{"name", model.name},
                    {"task", model.task},
                    {"tasks", model.tasks},
                    {"description", model.description},
                    {"settings", settings}});
  }
  if (arguments.json) print_json({{"models", list}});
}

void info(const Arguments& arguments) {
  const RuntimeInfo runtime = runtime_info();
#ifdef HEED_HAS_SERVER
  constexpr bool has_server = true;
#else
  constexpr bool has_server = false;
#endif
  const Json facts{{"version", runtime.version},
                   {"threads", threads()},
                   {"instruction_set", runtime.instruction_set},
                   {"int8_dot", runtime.int8_dot},
                   {"gemm_engine", runtime.gemm_engine},
                   {"gemm_reason", runtime.gemm_reason},
                   {"openblas", runtime.openblas},
                   {"downloads", datasets::can_download()},
                   {"subwords", datasets::can_learn_subwords()},
                   {"audio", datasets::can_read_audio()},
                   {"mpi", optim::has_mpi()},
                   {"server", has_server},
                   {"cache", datasets::cache_folder().string()}};
  if (arguments.json) return print_json(facts);
  for (const auto& fact : facts.items()) {
    const Json& value = fact.value();
    print_line("{:<16} {}", fact.key(),
               printable(value.is_string() ? value.get<std::string>() : value.dump()));
  }
}

}  // namespace heed::cli
