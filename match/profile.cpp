#include "kerncat/profile.hpp"

#include <nlohmann/json.hpp>

#include "kerncat/image.hpp"
#include "kerncat/internal/json.hpp"

namespace kerncat {
namespace {

constexpr int profile_format = 1;

std::uint32_t read_u32(JsonNode node) {
  return static_cast<std::uint32_t>(node.integer(0, std::numeric_limits<std::uint32_t>::max()));
}

void read_into(std::uint32_t& value, const std::optional<JsonNode>& node) {
  if (node) value = read_u32(*node);
}

void read_into(Size3& size, const std::optional<JsonNode>& node) {
  if (node) std::ranges::transform(node->elements(size.size()), size.begin(), read_u32);
}

constexpr auto binding_limits = std::to_array<std::pair<std::string_view, std::uint32_t BindingLimits::*>>({
    {"max_sets", &BindingLimits::max_sets},
    {"max_storage_buffers", &BindingLimits::max_storage_buffers},
    {"max_uniform_buffers", &BindingLimits::max_uniform_buffers},
    {"max_storage_images", &BindingLimits::max_storage_images},
    {"max_sampled_images", &BindingLimits::max_sampled_images},
    {"max_samplers", &BindingLimits::max_samplers},
    {"max_storage_range", &BindingLimits::max_storage_range},
    {"max_uniform_range", &BindingLimits::max_uniform_range},
    {"offset_alignment", &BindingLimits::offset_alignment},
    {"max_image_extent", &BindingLimits::max_image_extent},
    {"max_volume_extent", &BindingLimits::max_volume_extent},
    {"max_image_layers", &BindingLimits::max_image_layers},
});

BindingLimits read_binding_limits(JsonNode root) {
  BindingLimits limits;
  for (const JsonNode::Member& member : root.members_of("bindings")) {
    const auto limit =
        std::ranges::find_if(binding_limits, [&](const auto& each) { return each.first == member.first; });
    if (limit == binding_limits.end()) member.second.refuse("there is no such limit");
    limits.*limit->second = read_u32(member.second);
  }
  if (limits.offset_alignment == 0) root.at("bindings").at("offset_alignment").refuse("must not be 0");
  return limits;
}

}  // namespace

DeviceProfile DeviceProfile::typical() {
  DeviceProfile profile{.name = "typical",
                        .type = "discrete",
                        .max_invocations = 1024,
                        .max_threadgroup = {1024, 1024, 64},
                        .max_grid = {2147483647, 65535, 65535},
                        .max_shared_memory = 49152,
                        .max_push_constants = 256,
                        .subgroup_size = 32,
                        .bindings = {.max_sets = 8,
                                     .max_storage_buffers = 64,
                                     .max_uniform_buffers = 64,
                                     .max_storage_images = 64,
                                     .max_sampled_images = 64,
                                     .max_samplers = 64,
                                     .max_storage_range = 0xffffffff,
                                     .max_uniform_range = 65536,
                                     .offset_alignment = 64,
                                     .max_image_extent = 16384,
                                     .max_volume_extent = 2048,
                                     .max_image_layers = 2048}};
  for (const TexelFormat& format : texel_formats) {
    for (const ImageUse use : all_image_uses) {
      if (use != ImageUse::filtered || format.kind == TexelFormat::Kind::real)
        profile.features.insert(feature_for(use, format));
    }
  }
  profile.features.insert({"robustBufferAccess", "robustBufferAccess2", "robustImageAccess", "robustImageAccess2",
                           "samplerAnisotropy", "samplerMirrorClampToEdge", "shaderImageGatherExtended",
                           "shaderStorageImageExtendedFormats", "shaderStorageImageReadWithoutFormat",
                           "shaderStorageImageWriteWithoutFormat"});
  profile.features.insert({"scalarBlockLayout", "shaderFloat16", "shaderFloat64", "shaderInt16", "shaderInt8",
                           "shaderIntegerDotProduct", "shaderRoundingModeRTEFloat16", "shaderRoundingModeRTEFloat32",
                           "shaderSignedZeroInfNanPreserveFloat16", "shaderSignedZeroInfNanPreserveFloat32",
                           "subgroupArithmetic", "subgroupBallot", "subgroupBasic", "subgroupClustered", "subgroupQuad",
                           "subgroupShuffle", "subgroupShuffleRelative", "subgroupVote"});
  return profile;
}

DeviceProfile DeviceProfile::parse(std::string_view json) {
  const JsonDocument document = JsonDocument::parse(json, "device profile", ErrorCode::invalid_file);
  const JsonNode root = document.root();
  root.require_format(profile_format);
  root.allow_keys({"format", "name", "type", "driver", "vendor_id", "device_id", "max_invocations", "max_threadgroup",
                   "max_grid", "max_shared_memory", "max_push_constants", "subgroup_size", "bindings", "features"});
  DeviceProfile profile;
  profile.name = root.text_or("name", profile.name);
  profile.driver = root.text_or("driver", profile.driver);
  if (const auto kind = root.find("type")) {
    std::ignore = kind->one_of({"discrete", "integrated", "virtual", "software", "other"});
    profile.type = kind->text();
  }
  read_into(profile.vendor_id, root.find("vendor_id"));
  read_into(profile.device_id, root.find("device_id"));
  read_into(profile.max_invocations, root.find("max_invocations"));
  read_into(profile.max_threadgroup, root.find("max_threadgroup"));
  read_into(profile.max_grid, root.find("max_grid"));
  read_into(profile.max_shared_memory, root.find("max_shared_memory"));
  read_into(profile.max_push_constants, root.find("max_push_constants"));
  read_into(profile.subgroup_size, root.find("subgroup_size"));
  profile.bindings = read_binding_limits(root);
  if (const auto list = root.find("features")) {
    const std::vector<std::string> names = list->distinct_texts();
    profile.features = {names.begin(), names.end()};
  }
  return profile;
}

std::string DeviceProfile::json() const {
  Json limits;
  for (const auto& [key, member] : binding_limits) limits[std::string(key)] = bindings.*member;
  return pretty({{"format", profile_format},
                 {"name", name},
                 {"type", type},
                 {"driver", driver},
                 {"vendor_id", vendor_id},
                 {"device_id", device_id},
                 {"max_invocations", max_invocations},
                 {"max_threadgroup", max_threadgroup},
                 {"max_grid", max_grid},
                 {"max_shared_memory", max_shared_memory},
                 {"max_push_constants", max_push_constants},
                 {"subgroup_size", subgroup_size},
                 {"bindings", limits},
                 {"features", features}});
}

}  // namespace kerncat
