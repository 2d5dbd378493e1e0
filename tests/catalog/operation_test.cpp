#include <doctest/doctest.h>

#include <limits>

#include "packs.hpp"

namespace kerncat::test {
namespace {

using List = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

std::string defining(const std::string& members) {
  return R"({"format": 1, "name": "demo", "operations": [{"name": "zoom", )" + members + "}]}";
}

Operation operation_with(const std::string& members) {
  return *Catalog().with(load_files({{"pack.json", defining(members)}})).find_operation("zoom");
}

const Operation& zoom() {
  static const Operation operation = operation_with(R"("version": 2, "summary": "Zoom", "step": false, "parameters": [
    {"name": "count", "type": "integer", "min": 0, "max": 32, "default": 3, "help": "how many"},
    {"name": "gain", "type": "real", "min": 0},
    {"name": "limit", "type": "real"},
    {"name": "smooth", "type": "flag", "default": true},
    {"name": "edge", "type": "choice", "choices": ["wrap", "clamp", "zero"]},
    {"name": "label", "type": "text"},
    {"name": "size", "type": "size", "min": 1},
    {"name": "mean", "type": "reals", "max": 10, "default": [1, 2.5]},
    {"name": "inner", "type": "integer", "static": true, "derived": true}])");
  return operation;
}

Message bind_error(const std::string& key, const Value& value) {
  return thrown(ErrorCode::invalid_argument, [&] { std::ignore = zoom().bind({{key, value}}); });
}

Message parameter_error(const std::string& members) {
  return manifest_error(defining(R"("parameters": [{"name": "p", )" + members + "}]"));
}

TEST_CASE("an operation is read with its defaults") {
  CHECK(zoom().id() == "zoom@2");
  CHECK(zoom().summary == "Zoom");
  CHECK(zoom().inputs == std::vector<std::string>{"src"});
  CHECK(zoom().outputs == std::vector<std::string>{"dst"});
  CHECK_FALSE(zoom().is_step);
  CHECK_FALSE(zoom().in_place);
  CHECK(zoom().parameters[0].help == "how many");

  const Arguments defaults = zoom().bind({});
  CHECK(defaults.values().size() == 3);
  CHECK(defaults.integer("count") == 3);
  CHECK(defaults.real("count") == 3);
  CHECK(defaults.flag("smooth"));
  CHECK(defaults.list("mean") == List{1, 2.5});
  CHECK(thrown(ErrorCode::invalid_argument, [&] { std::ignore = defaults.real("gain"); }) == "gain must be given");
  CHECK(thrown(ErrorCode::invalid_argument, [&] { std::ignore = defaults.text("count"); }) == "count must be text");
}

TEST_CASE("text and typed values bind alike") {
  const Arguments text = zoom().bind(
      {{"count", "+32"}, {"gain", "2"}, {"smooth", "no"}, {"edge", "zero"}, {"size", "640x360"}, {"mean", "0.1"}});
  const Arguments typed = zoom().bind({{"count", 32.0},
                                       {"gain", std::int64_t{2}},
                                       {"smooth", std::int64_t{0}},
                                       {"edge", "zero"},
                                       {"size", List{640, 360}},
                                       {"mean", 0.1}});
  CHECK(text.values() == typed.values());
  CHECK(text.integer("count") == 32);
  CHECK(text.real("gain") == 2);
  CHECK(text.text("edge") == "zero");
  CHECK(text.list("size") == List{640, 360});
  CHECK(text.list("mean") == List{0.1});
  for (const char* yes : {"true", "yes", "1"}) CHECK(zoom().bind({{"smooth", yes}}).flag("smooth"));
  for (const char* no : {"false", "no", "0"}) CHECK_FALSE(zoom().bind({{"smooth", no}}).flag("smooth"));
}

TEST_CASE("a value's text reads back as the same numbers") {
  const List list{0.1, -1.0 / 3, 5e-324, -1.7976931348623157e308};
  CHECK(zoom().bind({{"mean", text_of(list)}}).list("mean") == list);
  CHECK(text_of(List{640, 360}) == "640,360");
}

TEST_CASE("only a real with no bounds may be infinite") {
  CHECK(zoom().bind({{"limit", "-inf"}}).real("limit") == -infinity);
  CHECK(zoom().bind({{"limit", infinity}}).real("limit") == infinity);
  CHECK(bind_error("limit", "nan") == "limit must be a number, got 'nan'");
  CHECK(bind_error("gain", infinity) == "gain must be a number of at least 0, got 'inf'");
  CHECK(bind_error("mean", "-inf") == "mean must be");
}

TEST_CASE("a bad key names the step, the key and what it accepts") {
  for (const char* bad : {"33", "-1", "1.5", "3px", "", "+-0", "99999999999999999999"}) {
    CHECK(bind_error("count", bad) == std::string("zoom: count must be an integer from 0 to 32, got '") + bad + "'");
  }
  for (const char* bad : {"0x5", "640x", "x", "1x2x3x4", "1.5x2", ""}) {
    CHECK(bind_error("size", bad) == "size must be one to three integers of at least 1, such as 640x360");
  }
  CHECK(bind_error("smooth", "2") == "smooth must be true or false");
  CHECK(bind_error("edge", "mirror") == "edge must be wrap, clamp or zero, got 'mirror'");
  CHECK(bind_error("edge", "\x1b[2J") == "got '\\x1b[2J'");
  CHECK(bind_error("mean", "1,,2") == "mean must be finite numbers of at most 10");
  CHECK(bind_error("mean", List{1, 11}) == "got '1,11'");
  CHECK(bind_error("mean", List{}) == "mean must be");
  CHECK(bind_error("cuont", "1") ==
        "zoom: unknown key 'cuont': use count, gain, limit, smooth, edge, label, size or mean");
  CHECK(bind_error("inner", "1") == "unknown key 'inner'");

  const Operation strict = operation_with(R"("parameters": [{"name": "n", "type": "integer", "required": true}])");
  CHECK(thrown(ErrorCode::invalid_argument, [&] { std::ignore = strict.bind({}); }) ==
        "zoom: n must be given, as an integer");
}

TEST_CASE("output extents follow the operation's rule") {
  const Operation operation = operation_with(R"(
    "parameters": [{"name": "block", "type": "integer"}, {"name": "size", "type": "size"},
                   {"name": "mode", "type": "choice", "choices": ["keep", "fold"]}],
    "output_extents": {"c": "mode == 'fold' ? src.c / block : src.c", "h": "size.h", "w": "size.w * 2"})");
  const View input = View::parse("u8:nhwc:2x10x20x12");
  const auto extents = [&](const Values& keys) { return operation.output_extents(input, operation.bind(keys)); };
  const auto error = [&](const Values& keys) { return thrown(ErrorCode::invalid_argument, [&] { extents(keys); }); };

  CHECK(extents({{"size", "5x7"}, {"mode", "fold"}, {"block", "4"}}) == Extents{{2, 3, 1, 7, 10}});
  CHECK(extents({{"size", "5"}}) == Extents{{2, 12, 1, 10, 10}});
  CHECK(zoom().output_extents(input, zoom().bind({})) == input.extents());
  CHECK(error({{"size", "5"}, {"mode", "fold"}, {"block", "0"}}) == "meets a division by zero");
  CHECK(error({{"size", "5"}, {"mode", "fold"}, {"block", "13"}}) == "must be an integer from 1 to 1073741824, got 0");
  CHECK(error({}) == "zoom: size must be given");
}

TEST_CASE("a faulty operation does not load") {
  CHECK(parameter_error(R"("type": "int")") == "operations[0].parameters[0].type: must be integer, real, flag");
  CHECK(parameter_error(R"("type": "choice")") == "a choice needs 'choices'");
  CHECK(parameter_error(R"("type": "choice", "choices": ["a", "a"])") == "choices[1]: 'a' is repeated");
  CHECK(parameter_error(R"("type": "real", "min": 2, "max": 1)") == "min 2 is above max 1");
  CHECK(parameter_error(R"("type": "real", "min": 2, "default": 1)") == "default: must be a number of at least 2");
  CHECK(parameter_error(R"("type": "reals", "static": true)") == "a static parameter must be an integer");
  CHECK(parameter_error(R"("type": "flag", "required": true, "default": true)") == "cannot have a default");
  CHECK(parameter_error(R"("type": "flag"}, {"name": "p", "type": "flag")") == "the parameter 'p' is repeated");
  CHECK(manifest_error(defining(R"("version": 0)")) == "version: must be from 1 to");
  CHECK(manifest_error(defining(R"("inputs": [])")) == "must name at least one operand");
  CHECK(manifest_error(defining(R"("version": 1}, {"name": "zoom")")) == "already has an operation zoom@1");
  CHECK(manifest_error(defining(R"("version": 1}, {"name": "a:b")")) == "must be a name of letters");
  CHECK(manifest_error(defining(R"("output_extents": {"x": 1})")) == "unknown key 'x'");
  CHECK(manifest_error(defining(R"("output_extents": {"w": "scale"})")) == "output_extents.w: unknown name 'scale'");
  CHECK(manifest_error(defining(R"("parameters": [{"name": "m", "type": "choice", "choices": ["a"]}],
                                   "output_extents": {"w": "m == 'b'"})")) == "m has no choice 'b'");
}

}  // namespace
}  // namespace kerncat::test
