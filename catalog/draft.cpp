#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <set>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

/// "taps[1].first" as "taps_1_first".
std::string identifier_for(std::string_view text) {
  std::string name;
  for (const char letter : text) {
    if (is_identifier(std::string("_") + letter) && letter != '_') {
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return is_identifier(name) ? name : "field" + name;
}

/// What a field with such a name usually holds.
std::optional<std::string_view> usual_value(std::string_view name) {
  constexpr auto usual = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"w", "W"}, {"width", "W"}, {"h", "H"}, {"height", "H"}, {"channels", "src.c"}, {"count", "W * H * src.c"}});
  const auto found = std::ranges::find_if(usual, [&](const auto& entry) { return entry.first == name; });
  return found == usual.end() ? std::nullopt : std::optional(found->second);
}

bool holds_operand(const ShaderResource& resource) {
  return resource.is_used && resource.type != SlotType::uniform_buffer && resource.type != SlotType::sampler;
}

class Draft {
 public:
  explicit Draft(const ShaderInterface& shader) : shader_(shader) {}

  /// Adds all that the shader declares to an operation and its descriptor.
  void fill(Json& operation, Json& descriptor) {
    const Json bindings = draft_bindings();
    const Json pushed = draft_fields(shader_.push_constants);
    if (output_.is_null()) output_ = buffer("dst", DType::f32);
    if (inputs_.empty()) {
      inputs_.push_back(output_);
      inputs_[0]["name"] = "src";
      if (!bindings.empty()) output_["starts_as"] = "src";
    }
    for (const Json& input : inputs_) operation["inputs"].push_back(input["name"]);
    operation["parameters"] = parameters_;
    if (output_["dtype"] != inputs_[0]["dtype"]) operation["output_dtype"] = output_["dtype"][0];

    descriptor.update({{"dtype", inputs_[0]["dtype"]}, {"accumulation_dtype", "f32"}, {"inputs", inputs_}});
    descriptor["outputs"].push_back(output_);
    for (const Json& each : parameters_)
      descriptor["static_parameters"][each["name"].get<std::string>()] = Json::object();
    draft_launch(descriptor);
    if (!bindings.empty()) descriptor["bindings"] = bindings;
    if (!pushed.empty()) descriptor["push_constants"] = pushed;
  }

 private:
  static Json buffer(const std::string& name, DType dtype) {
    return {{"name", name},
            {"extents", {{"h", "H"}, {"w", "W"}, {"c", "C"}}},
            {"dtype", {name_of(dtype)}},
            {"dense", "hwc"}};
  }

  static Json operand_for(const std::string& name, const ShaderResource& resource) {
    if (resource.type == SlotType::storage_buffer) return buffer(name, resource.element);
    const auto suits = [&](const TexelFormat& each) { return each.kind == resource.texel_kind && each.channels == 4; };
    const TexelFormat& format =
        resource.format != nullptr ? *resource.format : *std::ranges::find_if(texel_formats, suits);
    Json operand{{"name", name},
                 {"extents", {{"h", "H"}, {"w", "W"}}},
                 {"dtype", {name_of(format.dtype)}},
                 {"image", format.name}};
    if (resource.image_type != ImageType::flat) {
      operand["image_type"] = image_type_names.at(static_cast<std::size_t>(resource.image_type));
      operand["extents"].update(resource.image_type == ImageType::volume ? Json{{"d", "D"}} : Json{{"n", "N"}});
    }
    return operand;
  }

  [[nodiscard]] std::string next_input() const {
    return inputs_.empty() ? "src" : fmt::format("src{}", inputs_.size());
  }

  /// The output is the last resource that may be written, and the others are inputs.
  std::string add_operand(const ShaderResource& resource) {
    const auto is_later_output = [&](const ShaderResource& other) {
      return &other > &resource && holds_operand(other) && !other.read_only;
    };
    if (output_.is_null() && !resource.read_only &&
        (resource.write_only || std::ranges::none_of(shader_.resources, is_later_output))) {
      output_ = operand_for("dst", resource);
      return "dst";
    }
    if (resource.write_only) return "unused";
    inputs_.push_back(operand_for(next_input(), resource));
    return inputs_.back()["name"];
  }

  Json draft_bindings() {
    Json list = Json::array();
    std::set<std::pair<std::uint32_t, std::uint32_t>> places;
    for (const ShaderResource& resource : shader_.resources) {
      if (!resource.is_used || !places.emplace(resource.set, resource.binding).second) continue;
      Json entry{{"set", resource.set}, {"binding", resource.binding}};
      const std::string key(
          slot_type_names.at(static_cast<std::size_t>(std::min(resource.type, SlotType::sampled_image))));
      if (resource.type == SlotType::uniform_buffer) entry[key] = draft_fields(resource.block);
      if (holds_operand(resource)) entry[key] = add_operand(resource);
      if (resource.type >= SlotType::combined_image_sampler) {
        const bool is_real = resource.texel_kind == TexelFormat::Kind::real;
        entry["sampler"] = {{"filter", is_real ? "linear" : "nearest"}, {"address", "clamp_to_edge"}};
      }
      list.push_back(std::move(entry));
    }
    return list;
  }

  /// The last address of a block is taken for the output.
  std::string add_address(const Scalar& scalar, const BlockLayout& block) {
    const auto is_later = [&](const Scalar& other) { return &other > &scalar && other.kind == Scalar::Kind::address; };
    if (output_.is_null() && std::ranges::none_of(block.scalars, is_later)) return "dst";
    inputs_.push_back(buffer(next_input(), DType::f32));
    return inputs_.back()["name"];
  }

  std::string add_parameter(const Scalar& scalar) {
    const std::string stem = identifier_for(scalar.name);
    if (const auto usual = usual_value(stem)) return std::string(*usual);
    std::string name = stem;
    for (int i = 1; !taken_.insert(name).second; ++i) name = fmt::format("{}_{}", stem, i);
    const char* const type = scalar.kind == Scalar::Kind::real ? "real" : "integer";
    parameters_.push_back({{"name", name}, {"type", type}, {"default", 0}, {"static", true}});
    return name;
  }

  Json draft_fields(const BlockLayout& block) {
    Json fields = Json::array();
    for (const Scalar& scalar : block.scalars) {
      if (scalar.size < 4 || (scalar.kind == Scalar::Kind::real && scalar.size != 4)) {
        refuse("no field type suits '{}', which has {} bits: fill it with a 'bytes' field", scalar.name,
               8 * scalar.size);
      }
      const char letter = scalar.kind == Scalar::Kind::real ? 'f' : scalar.is_unsigned ? 'u' : 'i';
      fields.push_back(scalar.kind == Scalar::Kind::address
                           ? Json{{"address", add_address(scalar, block)}}
                           : Json{{fmt::format("{}{}", letter, 8 * scalar.size), add_parameter(scalar)}});
      fields.back()["offset"] = scalar.offset;
    }
    return fields;
  }

  void draft_launch(Json& descriptor) const {
    for (std::size_t i = 0; i < shader_.workgroup.size(); ++i) {
      const auto& [size, id] = shader_.workgroup[i];
      descriptor["threadgroup"].push_back(size);
      if (id) descriptor["constants"][std::to_string(*id)] = fmt::format("threadgroup.{}", "xyz"[i]);
    }
    const bool is_linear = shader_.workgroup[1].size == 1 && !output_.contains("image");
    descriptor["grid"] = is_linear ? Json{"ceil_div(W * H * dst.c, threadgroup.x)", 1, 1}
                                   : Json{"ceil_div(W, threadgroup.x)", "ceil_div(H, threadgroup.y)", 1};
  }

  const ShaderInterface& shader_;
  Json inputs_ = Json::array();
  Json output_;
  Json parameters_ = Json::array();
  std::set<std::string> taken_{"pass", "true", "false"};
};

/// Breaks only what is too long for a line.
std::string compact(const Json& json, std::size_t indent) {
  constexpr std::size_t width = 100;
  if (!json.is_structured()) return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::vector<std::string> parts;
  for (const auto& [key, value] : json.items()) {
    parts.push_back((json.is_object() ? compact(key, 0) + ": " : "") + compact(value, indent + 2));
  }
  const char* const brackets = json.is_object() ? "{}" : "[]";
  std::string line = fmt::format("{}{}{}", brackets[0], fmt::join(parts, ", "), brackets[1]);
  if (indent + line.size() <= width) return line;
  const std::string margin = '\n' + std::string(indent, ' ');
  return fmt::format("{}{}  {}{}{}", brackets[0], margin, fmt::join(parts, "," + margin + "  "), margin, brackets[1]);
}

}  // namespace

std::string draft_manifest(const Catalog& catalog, const std::string& file, std::span<const std::byte> module,
                           const std::string& entry_point) {
  const std::string_view base = std::string_view(file).substr(file.rfind('/') + 1);
  std::string name = identifier_for(base.substr(0, base.find('.')));
  while (catalog.find_operation(name) != nullptr) name.insert(0, "my_");
  Json operation{{"name", name}, {"summary", "Drafted from " + file}};
  Json descriptor{
      {"id", name + "/" + name}, {"operation", name + "@1"}, {"module", file}, {"entry_point", entry_point}};
  try {
    const ScannedModule scanned = scan_module(printable(file), module);
    const bool scalar_layout = needs_scalar_layout(*scanned.module);
    if (scalar_layout) descriptor["features"].push_back("scalarBlockLayout");
    const ShaderInterface shader = reflect(*scanned.module, entry_point, scalar_layout);
    Draft(shader).fill(operation, descriptor);
  } catch (const Error& error) {
    fail(ErrorCode::invalid_pack, "{}", error.what());
  }
  return compact({{"format", manifest_format},
                  {"name", name},
                  {"version", "0.1.0"},
                  {"license", ""},
                  {"hashes", {{file, hash_text(module)}}},
                  {"operations", Json::array({operation})},
                  {"descriptors", Json::array({descriptor})}},
                 0);
}

}  // namespace kerncat
