#include <algorithm>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

using Filter = Sampler::Filter;
using Address = Sampler::Address;

constexpr std::int64_t max_set = 31;

/// Some drivers take memory in proportion to the highest binding number.
constexpr std::int64_t max_binding = 4095;

Address read_address(JsonNode node) {
  return static_cast<Address>(
      node.one_of({"repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirror_clamp_to_edge"}));
}

/// What Vulkan asks of a sampler whose coordinates count texels.
bool suits_unnormalized(const Sampler& sampler) {
  const auto clamps = [](Address mode) { return mode == Address::clamp_to_edge || mode == Address::clamp_to_border; };
  return sampler.min_filter == sampler.mag_filter && sampler.mipmap_mode == Filter::nearest && sampler.max_lod == 0 &&
         sampler.anisotropy == 1 && clamps(sampler.address[0]) && clamps(sampler.address[1]);
}

Sampler read_sampler(JsonNode node) {
  node.allow_keys({"filter", "mag_filter", "min_filter", "mipmap_mode", "address", "border", "lod_bias", "min_lod",
                   "max_lod", "anisotropy", "unnormalized"});
  const auto filter = [&](std::string_view key, Filter absent) {
    const std::optional<JsonNode> found = node.find(key);
    return found ? static_cast<Filter>(found->one_of({"nearest", "linear"})) : absent;
  };
  const auto real = [&](std::string_view key, float absent, float min, float max) {
    const std::optional<JsonNode> found = node.find(key);
    if (!found) return absent;
    if (found->real() < min || found->real() > max)
      found->refuse("must be from {} to {}, got {}", min, max, found->real());
    return static_cast<float>(found->real());
  };
  // The bias and the anisotropy have the ranges that Vulkan guarantees.
  const Filter both = filter("filter", Filter::nearest);
  Sampler sampler{.mag_filter = filter("mag_filter", both),
                  .min_filter = filter("min_filter", both),
                  .mipmap_mode = filter("mipmap_mode", Filter::nearest),
                  .lod_bias = real("lod_bias", 0, -2, 2),
                  .min_lod = real("min_lod", 0, 0, 1000),
                  .anisotropy = real("anisotropy", 1, 1, 16),
                  .unnormalized = node.flag_or("unnormalized", false)};
  sampler.max_lod = real("max_lod", sampler.min_lod, sampler.min_lod, 1000);
  if (const auto address = node.find("address"); address && address->is_list()) {
    std::ranges::transform(address->elements(sampler.address.size()), sampler.address.begin(), read_address);
  } else if (address) {
    sampler.address.fill(read_address(*address));
  }
  if (const auto border = node.find("border")) {
    sampler.border =
        static_cast<Sampler::Border>(border->one_of({"transparent_black", "int_transparent_black", "opaque_black",
                                                     "int_opaque_black", "opaque_white", "int_opaque_white"}));
  }
  if (sampler.unnormalized && !suits_unnormalized(sampler)) {
    node.refuse("an unnormalized sampler must clamp, and have one filter, no levels of detail and no anisotropy");
  }
  return sampler;
}

/// Reads what fills a buffer or an image: an operand's name, "unused", or for a buffer a list of fields.
void read_contents(JsonNode node, SlotRule& slot, Names& names, const Specialization& rules) {
  const bool is_image = slot.type >= SlotType::storage_image;
  if (node.is_list() && !is_image) {
    slot.block = read_block(some_elements(node), names, rules, Expression::Varies::by_query);
    if (std::ranges::count(slot.block->fields, FieldType::address, &Field::type) != 0) {
      node.refuse("only push constants and the parameter block can hold an address");
    }
    return;
  }
  if (node.text() == "unused") {
    if (is_image && !slot.image) slot.image = {&*std::ranges::find(texel_formats, "rgba8", &TexelFormat::name)};
    return;
  }
  slot.operand = names.find_operand(node.text());
  if (!slot.operand) node.refuse("'{}' must be one of the descriptor's operands, or 'unused'", printable(node.text()));
  const OperandRule* rule = rules.rule_of(*slot.operand);
  slot.image = rule != nullptr ? rule->image : std::nullopt;
  if (is_image && !slot.image)
    node.refuse("{} is bound as an image, so it must state a format in 'image'", node.text());
  if (!is_image && slot.image) node.refuse("{} states an 'image', so it cannot be bound as a buffer", node.text());
}

bool has_sampler(const SlotRule& slot) { return slot.type >= SlotType::combined_image_sampler; }

bool filters(const SlotRule& slot) {
  const Sampler& sampler = slot.sampler;
  return has_sampler(slot) && std::max({sampler.mag_filter, sampler.min_filter, sampler.mipmap_mode}) == Filter::linear;
}

}  // namespace

SlotRule read_slot(JsonNode node, Names& names, const Specialization& rules) {
  node.allow_keys({"set", "binding", "storage_buffer", "uniform_buffer", "storage_image", "sampled_image", "sampler",
                   "image", "image_type"});
  SlotRule slot{.binding = static_cast<std::uint32_t>(node.at("binding").integer(0, max_binding)),
                .type = SlotType::sampler,
                .image = read_image_form(node)};
  if (const auto set = node.find("set")) slot.set = static_cast<std::uint32_t>(set->integer(0, max_set));
  for (const SlotRule& other : rules.slots) {
    if (other.set == slot.set && other.binding == slot.binding) {
      node.refuse("set {}, binding {} is repeated", slot.set, slot.binding);
    }
  }

  std::vector<JsonNode> contents;
  for (std::size_t type = 0; type <= static_cast<std::size_t>(SlotType::sampled_image); ++type) {
    if (const auto found = node.find(slot_type_names[type])) {
      contents.push_back(*found);
      slot.type = static_cast<SlotType>(type);
    }
  }
  const std::optional<JsonNode> sampler = node.find("sampler");
  if (sampler && slot.type == SlotType::sampled_image) slot.type = SlotType::combined_image_sampler;
  if (contents.size() > 1 || sampler.has_value() != has_sampler(slot)) {
    node.refuse(
        "a binding is one of storage_buffer, uniform_buffer, storage_image, sampled_image and sampler, or the last "
        "two");
  }
  if (slot.image && (slot.type < SlotType::storage_image || contents.empty() || contents[0].text() != "unused")) {
    node.at("image").refuse("an operand states its own format, so only an unused image has one here");
  }
  if (sampler) slot.sampler = read_sampler(*sampler);
  if (!contents.empty()) read_contents(contents[0], slot, names, rules);
  return slot;
}

void add_slot_features(Specialization& rules) {
  // The module does not say which images a separate sampler meets, so it is taken to meet all of reals but tables.
  const bool any_filters = std::ranges::any_of(
      rules.slots, [](const SlotRule& slot) { return slot.type == SlotType::sampler && filters(slot); });
  for (const SlotRule& slot : rules.slots) {
    if (slot.sampler.anisotropy > 1) rules.features.emplace_back("samplerAnisotropy");
    if (std::ranges::count(slot.sampler.address, Address::mirror_clamp_to_edge) != 0) {
      rules.features.emplace_back("samplerMirrorClampToEdge");
    }
    if (!slot.image) continue;
    const TexelFormat& format = *slot.image->format;
    const bool may_meet_sampler = slot.type == SlotType::sampled_image && format.kind == TexelFormat::Kind::real &&
                                  slot.operand && !rules.rule_of(*slot.operand)->table;
    ImageUse use = slot.type == SlotType::storage_image ? ImageUse::storage : ImageUse::sampled;
    if (filters(slot) || (any_filters && may_meet_sampler)) use = ImageUse::filtered;
    rules.features.push_back(feature_for(use, format));
  }
}

}  // namespace kerncat
