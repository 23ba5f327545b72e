// heed._core: Model, the jobs and the heed program. python/heed/_core.pyi describes each function.
#include <heed/core/runtime.h>
#include <heed/models/embedder.h>
#include <heed/models/html.h>
#include <heed/models/language_model.h>
#include <heed/models/tagger.h>
#include <heed/models/text_classifier.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "cli/program.h"
#include "python/binding/listener.h"

namespace heed::python {
namespace {

using models::Lines, models::Model, models::Observer;
using Path = std::filesystem::path;
template <class T>
using Matrix = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* type, const Error& error) {
    PyErr_SetObject(nb::module_::import_("heed._errors").attr(type).ptr(),
                    to_python(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const models::SettingError& error) {
    raise("SettingError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

nb::tuple page_of(const models::Page& page) {
  return nb::make_tuple(to_python(page.title), to_python(html_fragment(page)),
                        to_python(html_document(page)));
}

void add_caveats(nb::list& all, std::size_t row, const std::vector<models::Caveat>& caveats) {
  for (const models::Caveat& one : caveats)
    all.append(nb::make_tuple(row, to_python(one.of_one), to_python(one.of_many)));
}

template <class T, class Values>
void set_row(const Matrix<T>& out, std::size_t row, const Values& values) {
  if (row >= out.shape(0) || values.size() != out.shape(1))
    throw Error("the array for the results has the wrong shape");
  std::ranges::copy(values, out.data() + row * out.shape(1));
}

Model load(const Path& folder, bool int8, bool as_embedder, nb::handle narrator) {
  return Listener(narrator).run([&](const Observer& observer) -> Model {
    const auto on_download = [&](Index received, Index total) {
      observer.on_progress({"downloading", "bytes", received, total});
      if (observer.should_interrupt()) throw optim::Interrupted();
    };
    if (as_embedder) return models::Embedder::load(folder, {on_download, int8});
    return Model::load(folder, {on_download, int8});
  });
}

nb::tuple trained(const models::JobResult& result) {
  return nb::make_tuple(result.model, to_python(result.json), page_of(result.report));
}

nb::tuple train_on_examples(const nb::dict& train, const nb::dict& validation,
                            const nb::dict& given, nb::handle narrator) {
  const datasets::Examples examples = examples_from(train), held_out = examples_from(validation);
  const models::TrainOptions options = train_options_from(given);
  return trained(Listener(narrator).run([&](const Observer& observer) {
    return models::train_on_examples(examples, held_out, options, observer);
  }));
}

nb::tuple train_on_files(const nb::dict& files, const nb::dict& given, nb::handle narrator) {
  const models::DataOptions data = data_options_from(files);
  const models::TrainOptions options = train_options_from(given);
  return trained(Listener(narrator).run(
      [&](const Observer& observer) { return models::train_on_files(data, options, observer); }));
}

nb::object test(const Model& model, const nb::dict& data, const nb::dict& given,
                nb::handle narrator) {
  const datasets::Examples examples = examples_from(data);
  const models::AnswerOptions options = answer_options_from(given);
  return to_python(Listener(narrator).run([&](const Observer& observer) {
    return models::test_on_examples(model, examples, options, observer).json;
  }));
}

nb::tuple answer(const Model& model, nb::handle texts, nb::handle pairs, const nb::dict& given) {
  const Lines first = texts_from(texts), second = texts_from(pairs);
  const models::AnswerOptions options = answer_options_from(given);
  const bool are_pairs = !pairs.is_none();
  const std::vector<models::Answer> answers = without_gil([&] {
    return are_pairs ? model.answer_pairs(first, second, options) : model.answer(first, options);
  });
  std::string json = "[";
  nb::list caveats;
  for (std::size_t row = 0; row < answers.size(); ++row) {
    json.append(row == 0 ? "" : ",").append(answers[row].json);
    add_caveats(caveats, row, answers[row].caveats);
  }
  return nb::make_tuple(to_python(json + "]"), caveats);
}

nb::tuple explain(const Model& model, nb::handle texts, const nb::dict& given) {
  const Lines both = texts_from(texts);
  const models::AnswerOptions options = answer_options_from(given);
  const models::ExplainedAnswer found = without_gil([&] {
    return both.size() == 2 ? model.explain_pair(both[0], both[1], options)
                            : model.explain_answer(both.at(0), options);
  });
  return nb::make_tuple(to_python(found.json), page_of(found.page), to_python(found.notes));
}

// An Answer cannot hold a whole row of numbers, so these go through their tasks' typed classes.

nb::list probabilities(const Model& model, nb::handle texts, nb::handle pairs,
                       const Matrix<double>& out) {
  const models::TextClassifier classifier(model);
  const Lines first = texts_from(texts), second = texts_from(pairs);
  const bool are_pairs = !pairs.is_none();
  const std::vector<models::Prediction> all = without_gil([&] {
    return are_pairs ? classifier.predict_all(first, second) : classifier.predict_all(first);
  });
  nb::list caveats;
  for (std::size_t row = 0; row < all.size(); ++row) {
    set_row(out, row, all[row].probabilities);
    add_caveats(caveats, row, classifier.caveats(all[row], are_pairs));
  }
  return caveats;
}

nb::list embed(const Model& model, nb::handle texts, const std::optional<std::string>& prefix,
               const Matrix<float>& out) {
  const models::Embedder embedder(model);
  const Lines inputs = texts_from(texts);
  const auto all = without_gil([&] { return embedder.embed_all(inputs, {prefix}); });
  nb::list caveats;
  for (std::size_t row = 0; row < all.size(); ++row) {
    set_row(out, row, all[row].vector);
    add_caveats(caveats, row, embedder.caveats(all[row]));
  }
  return caveats;
}

nb::list tag(const Model& model, nb::handle tokens) {
  const Lines words = texts_from(tokens);
  return to_python(without_gil([&] { return models::Tagger(model).tag(words); }));
}

nb::object generate(const Model& model, nb::handle given_prompt, const nb::dict& given,
                    nb::handle on_text) {
  std::string prompt;
  read(given_prompt, prompt);
  models::GenerateOptions options = generate_options(answer_options_from(given));
  Throttle signals;
  options.on_text = [&](std::string_view piece) {
    if (on_text.is_none() && !signals.is_due()) return;
    with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!on_text.is_none()) on_text(to_python(piece));
    });
  };
  return to_python(
      without_gil([&] { return models::LanguageModel(model).generate(prompt, options).json(); }));
}

nb::dict default_settings(const std::string& task) {
  nb::dict all;
  for (const models::ModelInfo& model : models::bundled_models()) {
    if (std::ranges::count(model.tasks, task) == 0) continue;
    nb::dict defaults;
    for (const models::SettingInfo& one : models::model_info(model.name, task).settings)
      defaults[one.name.c_str()] = one.default_value;
    all[model.name.c_str()] = defaults;
  }
  return all;
}

int run_program(nb::handle given) {
  Lines arguments = texts_from(given);
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  return without_gil(
      [&] { return cli::run_program(static_cast<int>(arguments.size()), argv.data()); });
}

void bind_model(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Model>(module, "Model")
      .def_prop_ro("name", &Model::model)
      .def_prop_ro("task", &Model::task)
      .def_prop_ro("settings", &Model::settings_in_effect)
      .def_prop_ro("seed", &Model::seed)
      .def_prop_ro("is_quantized", &Model::is_quantized)
      .def_prop_ro("inputs_at_once", &Model::inputs_at_once)
      .def_prop_ro("label_types", [](const Model& model) { return model.reading().label_types; })
      .def_prop_ro(
          "columns",
          [](const Model& model) {
            return to_python(Lines{model.reading().input_column, model.reading().pair_column});
          })
      .def("save", [](const Model& model, const Path& to,
                      bool overwrite) { without_gil([&] { model.save(to, {overwrite}); }); })
      .def("export",
           [](const Model& model, const Path& to, bool overwrite) {
             return without_gil([&] { return model.export_to(to, {overwrite}); });
           })
      .def("test", test)
      .def("answer", answer, "texts"_a, "pairs"_a.none(), "options"_a)
      .def("explain", explain)
      .def("classes", [](const Model& model) { return models::TextClassifier(model).labels(); })
      .def("thresholds",
           [](const Model& model) { return models::TextClassifier(model).thresholds(); })
      .def("probabilities", probabilities, "texts"_a, "pairs"_a.none(), "out"_a.noconvert())
      .def("dimensions", [](const Model& model) { return models::Embedder(model).dimensions(); })
      .def("embed", embed, "texts"_a, "prefix"_a.none(), "out"_a.noconvert())
      .def("span_labels", [](const Model& model) { return models::Tagger(model).labels(); })
      .def("tag", tag)
      .def("generate", generate, "prompt"_a, "options"_a, "on_text"_a.none());
}

void bind_module(nb::module_& module) {
  // A model that a user's global holds at exit is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  wait_for_calls_at_exit();
  bind_model(module);
  module.def("load", load);
  module.def("train_on_examples", train_on_examples);
  module.def("train_on_files", train_on_files);
  module.def("default_settings", default_settings);
  module.def("default_model", models::default_model);
  module.def("saved_model", [](const Path& folder) {
    return without_gil([&] { return models::saved_model(folder).name; });
  });
  module.def("label_key", datasets::label_key);
  module.def("threads", threads);
  module.def("set_threads", [](int count) { without_gil([&] { set_threads(count); }); });
  module.def("version", [] { return runtime_info().version; });
  module.def("run_program", run_program);
}

}  // namespace
}  // namespace heed::python

NB_MODULE(_core, module) { heed::python::bind_module(module); }
