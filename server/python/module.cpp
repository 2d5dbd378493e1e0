// kerncat._core. The package around it gives the documented interface, and _core.pyi its types.

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "arrays.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/numpy.hpp"
#include "kerncat/tune.hpp"

namespace kerncat::python {
namespace {

using namespace nb::literals;
using Rectangles = std::optional<std::vector<std::array<std::int64_t, 4>>>;
using Texts = std::vector<std::string>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

/// The process has one catalog, which every server follows. The GIL guards it.
struct Registry {
  Catalog catalog = builtin_catalog();
  std::vector<std::weak_ptr<Session>> sessions;
};

Registry& registry() {
  static Registry one;
  return one;
}

std::shared_ptr<Session> open_session(std::string device, const std::optional<std::filesystem::path>& cache_folder) {
  auto session = without_gil([&] {
    return Session::open({.device = std::move(device),
                          .catalog = Catalog(),
                          .cache_folder = cache_folder.value_or(default_cache_folder())});
  });
  session->server().set_catalog(registry().catalog);
  std::erase_if(registry().sessions, [](const auto& each) { return each.expired(); });
  registry().sessions.push_back(session);
  return session;
}

void load_pack(const std::filesystem::path& folder) {
  const Pack pack = without_gil([&] { return Pack::load(folder); });
  registry().catalog = registry().catalog.with(pack);
  if (has_inherited_driver()) return;
  for (const auto& each : registry().sessions) {
    if (const auto session = each.lock()) session->server().set_catalog(registry().catalog);
  }
}

std::vector<Box> boxes_of(const Rectangles& given) {
  if (!given) return {};
  if (given->empty()) refuse("a batch needs at least one box");
  std::vector<Box> boxes;
  for (const auto& [x, y, width, height] : *given) boxes.push_back({x, y, width, height});
  return boxes;
}

std::shared_ptr<Resident> run(const Pipeline& pipeline, const std::vector<Resident*>& inputs, bool is_batch,
                              const Rectangles& boxes, Resident* output) {
  if (inputs.empty() || std::ranges::count(inputs, nullptr) != 0) refuse("there is no image to work on");
  return inputs[0]->session->run(pipeline, inputs, {.is_batch = is_batch, .boxes = boxes_of(boxes)}, output);
}

Program match(const Pipeline& pipeline, const Texts& inputs, bool is_batch, const std::optional<std::string>& device) {
  const Catalog packs = registry().catalog;
  return without_gil([&] {
    const DeviceProfile profile = device ? DeviceProfile::parse(*device) : DeviceProfile::typical();
    const Catalog catalog = with_stored_records(packs, profile);
    Signature signature{.is_batch = is_batch};
    for (const std::string& input : inputs) signature.inputs.push_back(View::parse(input));
    Program program = plan(catalog, pipeline, signature, profile);
    for (Stage& stage : program.stages) stage.resolution = explain(catalog, stage.query, profile);
    return program;
  });
}

const char* code_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument: return "invalid_argument";
    case ErrorCode::invalid_pack: return "invalid_pack";
    case ErrorCode::invalid_file: return "invalid_file";
    case ErrorCode::io: return "io";
    case ErrorCode::no_match: return "no_match";
    case ErrorCode::no_device: return "no_device";
    case ErrorCode::out_of_memory: return "out_of_memory";
    case ErrorCode::device_lost: return "device_lost";
    case ErrorCode::timeout: return "timeout";
    case ErrorCode::driver: break;
  }
  return "driver";
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A message may quote a path, which need not be UTF-8.
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    const nb::object type = nb::module_::import_("kerncat._error").attr("Error");
    PyErr_SetObject(type.ptr(), type(message, code_name(error.code())).ptr());
  }
}

void bind_catalog(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("help", &Parameter::help)
      .def_ro("required", &Parameter::required)
      .def_prop_ro("accepts", &Parameter::accepts)
      .def_prop_ro("default", [](const Parameter& self) {
        return self.default_value ? std::optional(text_of(*self.default_value)) : std::nullopt;
      });
  nb::class_<Operation>(module, "Operation")
      .def_ro("name", &Operation::name)
      .def_ro("summary", &Operation::summary)
      .def_prop_ro("id", &Operation::id)
      .def_prop_ro("keys", [](const Operation& self) {
        std::vector<Parameter> keys = self.parameters;
        std::erase_if(keys, [](const Parameter& each) { return each.derived; });
        return keys;
      });

  module.def("load_pack", load_pack);
  module.def("operations", [] {
    std::map<std::string, Operation> steps;
    for (const auto& each : registry().catalog.operations()) {
      if (each->is_step && registry().catalog.find_operation(each->name) == each.get()) steps[each->name] = *each;
    }
    return steps;
  });
  module.def("is_built_in", [](std::string_view name) { return builtin_catalog().find_operation(name) != nullptr; });
  module.def("kernels", [] {
    std::map<std::string, std::string> manifests;
    for (const auto& each : registry().catalog.descriptors()) manifests[each->id] = each->json();
    return manifests;
  });
}

void bind_planning(nb::module_& module) {
  using Keys = std::map<std::string, std::string>;
  nb::class_<Pipeline>(module, "Steps")
      .def(nb::init<>())
      .def("then",
           [](Pipeline self, const std::string& text, const Keys& keys) {
             Step step = Step::parse(text);
             for (const auto& [key, value] : keys) step.keys[key] = value;
             // An operation that the catalog lacks may yet come with a pack.
             if (const Operation* known = registry().catalog.find_operation(step.operation))
               (void)known->bind(step.keys);
             return self.then(std::move(step));
           })
      .def("items", [](const Pipeline& self) {
        std::vector<std::pair<std::string, Keys>> items;
        for (const Step& step : self.steps()) {
          Keys& keys = items.emplace_back(step.operation, Keys()).second;
          for (const auto& [key, value] : step.keys) keys[key] = text_of(value);
        }
        return items;
      });

  nb::class_<Letterbox>(module, "Letterbox")
      .def_ro("left", &Letterbox::left)
      .def_ro("top", &Letterbox::top)
      .def_ro("width", &Letterbox::width)
      .def_ro("height", &Letterbox::height)
      .def("source_x", &Letterbox::source_x, "x"_a)
      .def("source_y", &Letterbox::source_y, "y"_a)
      .def("__repr__", &Letterbox::text);
  nb::class_<Stage>(module, "Stage")
      .def_ro("steps", &Stage::steps)
      .def_prop_ro("kernel",
                   [](const Stage& self) {
                     return self.resolution ? std::optional(self.resolution.plan->descriptor->id) : std::nullopt;
                   })
      .def("explain", [](const Stage& self) { return self.resolution.explanation(); });
  nb::class_<Program>(module, "Program")
      .def_ro("stages", &Program::stages)
      .def_ro("letterboxes", &Program::letterboxes)
      .def_prop_ro("output", [](const Program& self) { return self.output.text(); })
      .def("explain", &Program::explanation)
      .def("__bool__", [](const Program& self) { return static_cast<bool>(self); });
  module.def("match", match, "steps"_a, "inputs"_a, "is_batch"_a, "profile"_a.none());
}

void bind_device(nb::module_& module) {
  nb::class_<Resident>(module, "Tensor", "An array on the device.")
      .def_prop_ro("shape", [](const Resident& self) { return nb::tuple(nb::cast(numpy::shape_of(self.tensor.view))); })
      .def_prop_ro("dtype", [](const Resident& self) { return name_of(self.tensor.view.dtype); })
      .def_prop_ro("layout", [](const Resident& self) { return self.tensor.view.layout.name(); })
      .def_prop_ro("program", [](const Resident& self) { return self.origin ? &self.origin->program() : nullptr; })
      .def_prop_ro("_session", [](const Resident& self) { return self.session; })
      .def("numpy", to_numpy, "Waits for the tensor, and copies it to the host.")
      .def(
          "__array__",
          [](Resident& self, nb::handle /*dtype*/, std::optional<bool> copy) {
            if (copy == false) throw nb::value_error("the tensor reaches the host only as a copy");
            return to_numpy(self);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", dlpack_device)
      .def("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__repr__", [](const Resident& self) { return "<kerncat.Tensor " + self.tensor.view.text() + ">"; });

  nb::class_<Session>(module, "Session")
      .def_prop_ro("profile", [](Session& self) { return self.server().profile().json(); })
      .def_prop_ro("uuid", [](Session& self) { return self.server().sharing().id.device_uuid; })
      .def("upload", upload, "array"_a, "layout"_a.none())
      .def("wait", [](Session& self) { self.server().wait(); }, Unlocked());

  module.def("open_session", open_session, "device"_a, "cache_folder"_a.none());
  module.def("run", run, "steps"_a, "inputs"_a, "is_batch"_a, "boxes"_a.none(), "out"_a.none(), Unlocked());
  module.def("note_fork", note_fork);
  module.def(
      "devices",
      [] {
        enter_driver();
        Texts profiles;
        for (const DeviceProfile& profile : list_devices()) profiles.push_back(profile.json());
        return profiles;
      },
      Unlocked());
}

}  // namespace
}  // namespace kerncat::python

NB_MODULE(_core, module) {
  using namespace kerncat::python;
  // Objects that are still alive at exit are no fault of the user's.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  module.attr("version") = KERNCAT_VERSION;
  bind_catalog(module);
  bind_planning(module);
  bind_device(module);
}
