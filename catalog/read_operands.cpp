#include <algorithm>
#include <bit>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

Layout read_layout(JsonNode node) {
  const std::string& name = node.text();
  return node.blame([&] { return Layout::parse(name); });
}

/// Reads what every kind of operand may state. A texel format settles the dtype and the channels.
OperandRule read_shape(JsonNode node, std::vector<DType> dtypes, Names& names) {
  OperandRule rule{.name = node.at("name").text(), .dtypes = std::move(dtypes), .image = read_image_form(node)};
  if (const auto extents = node.find("extents")) {
    for_each_axis(*extents, [&](Axis axis, JsonNode value) { rule.extents[axis] = names.read(value); });
  }
  if (const auto dense = node.find("dense")) rule.dense = read_layout(*dense);
  if (!rule.image) return rule;
  const TexelFormat& format = *rule.image->format;
  if (!rule.dtypes.empty() && rule.dtypes != std::vector{format.dtype}) {
    node.at("image").refuse("{} holds {}, so that must be the only dtype", format.name, name_of(format.dtype));
  }
  if (rule.dense) node.at("dense").refuse("an image has no layout");
  rule.dtypes = {format.dtype};
  if (!rule.extents[Axis::c]) rule.extents[Axis::c] = Expression::of(std::int64_t{format.channels});
  if (rule.fixed_extent(Axis::c).value_or(format.channels) != format.channels) {
    node.at("extents").refuse("{} has {} channels", format.name, format.channels);
  }
  return rule;
}

OperandRule read_operand(JsonNode node, Names& names) {
  const std::optional<JsonNode> dtypes = node.find("dtype");
  OperandRule rule = read_shape(node, dtypes ? read_dtypes(*dtypes) : std::vector<DType>(), names);
  if (const auto layouts = node.find("layout")) {
    for (const JsonNode layout : some_elements(*layouts)) {
      rule.layouts.push_back(static_cast<RowLayout>(layout.one_of({"planar", "interleaved", "blocked"})));
    }
  }
  if (const auto alignment = node.find("alignment")) {
    rule.alignment = static_cast<int>(alignment->integer(1, 16));
    if (!std::has_single_bit(static_cast<unsigned>(rule.alignment))) {
      alignment->refuse("must be a power of two, got {}", rule.alignment);
    }
  }
  return rule;
}

OperandRule read_output(JsonNode node, Names& names, const Specialization& rules) {
  OperandRule rule = read_operand(node, names);
  if (const auto input = node.find("starts_as")) {
    rule.starts_as = names.find_operand(input->text());
    if (rule.starts_as.value_or(rules.inputs.size()) >= rules.inputs.size()) {
      input->refuse("'{}' is not one of the descriptor's inputs", printable(input->text()));
    }
  }
  return rule;
}

OperandRule read_own(JsonNode node, Names& names) {
  const std::optional<JsonNode> dtype = node.find("dtype");
  OperandRule rule = read_shape(node, dtype ? std::vector{read_dtype(*dtype)} : std::vector<DType>(), names);
  if (rule.dtypes.empty()) node.refuse("must state a 'dtype' or an 'image'");
  return rule;
}

OperandRule read_table(JsonNode node, PackFiles& files, Names& names) {
  node.allow_keys({"name", "file", "dtype", "extents", "dense", "image", "image_type"});
  OperandRule rule = read_own(node, names);
  rule.table = files.data(node.at("file"));
  const auto size = static_cast<std::int64_t>(rule.table->size());
  double stated = size_of(rule.dtypes[0]);
  if (!node.find("extents")) {
    rule.extents[Axis::x] = Expression::of(size / (rule.image ? rule.image->format->size() : size_of(rule.dtypes[0])));
  }
  for (const Axis axis : all_axes) {
    const std::optional<std::int64_t> extent = rule.fixed_extent(axis);
    if (extent.value_or(0) < 1) node.refuse("a table's extents must be whole numbers of at least 1");
    stated *= static_cast<double>(extent.value_or(1));
  }
  if (stated != static_cast<double>(size)) {
    node.at("file").refuse("{} has {} bytes, but the table takes {}", printable(node.at("file").text()), size, stated);
  }
  if (rule.dense && rule.dense->block() > 1) node.at("dense").refuse("a table cannot have blocked channels");
  return rule;
}

}  // namespace

std::vector<JsonNode> some_elements(JsonNode node) {
  std::vector<JsonNode> elements = node.elements();
  if (elements.empty()) node.refuse("must not be empty");
  return elements;
}

DType read_dtype(JsonNode node) {
  const std::string& name = node.text();
  return node.blame([&] { return parse_dtype(name); });
}

std::vector<DType> read_dtypes(JsonNode node) {
  std::vector<DType> dtypes;
  for (const JsonNode element : some_elements(node)) {
    const DType dtype = read_dtype(element);
    if (std::ranges::find(dtypes, dtype) != dtypes.end()) element.refuse("'{}' is repeated", name_of(dtype));
    dtypes.push_back(dtype);
  }
  return dtypes;
}

std::optional<ImageForm> read_image_form(JsonNode node) {
  const std::optional<JsonNode> type = node.find("image_type");
  if (!type && !node.find("image")) return std::nullopt;
  const JsonNode name = node.at("image");
  const auto format = std::ranges::find(texel_formats, name.text(), &TexelFormat::name);
  if (format == texel_formats.end()) {
    name.refuse("must be {}, got '{}'", in_words(texel_formats, "or", by_name), printable(name.text()));
  }
  const auto& [flat, layered, volume] = image_type_names;
  return ImageForm{&*format, static_cast<ImageType>(type ? type->one_of({flat, layered, volume}) : 0)};
}

void read_operands(JsonNode node, const std::vector<DType>& dtypes, PackFiles& files, Names& names,
                   Specialization& rules) {
  for (const JsonNode input : node.elements_of("inputs")) {
    if (const auto start = input.find("starts_as")) start->refuse("only an output can start as another operand");
    rules.inputs.push_back(read_operand(input, names));
  }
  if (const OperandRule& first = rules.inputs.front(); first.image && dtypes != first.dtypes) {
    node.at("dtype").refuse(R"(must be ["{}"], since {} is an {} image)", name_of(first.dtypes[0]), first.name,
                            first.image->format->name);
  }
  for (const JsonNode output : node.elements_of("outputs")) rules.outputs.push_back(read_output(output, names, rules));
  for (const JsonNode table : node.elements_of("tables")) rules.own.push_back(read_table(table, files, names));
  for (const JsonNode intermediate : node.elements_of("intermediates")) {
    intermediate.allow_keys({"name", "dtype", "extents", "dense", "image", "image_type"});
    std::ignore = intermediate.at("extents");
    rules.own.push_back(read_own(intermediate, names));
  }
}

}  // namespace kerncat
