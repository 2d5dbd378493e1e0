#include <algorithm>
#include <utility>

#include "kerncat/internal/expression.hpp"

namespace kerncat {

using Property = Variable::Property;

namespace {

/// As shaders/include/kerncat/texels.glsl reads it.
std::int64_t code_of(const TexelFormat& format) {
  return format.channels + 16 * static_cast<std::int64_t>(format.dtype) + (format.is_srgb() ? 256 : 0);
}

}  // namespace

std::optional<Axis> axis_named(std::string_view letter) {
  for (const Axis axis : all_axes) {
    if (letter.size() == 1 && letter[0] == letter_of(axis)) return axis;
  }
  return std::nullopt;
}

std::optional<Variable> operand_variable(std::size_t operand, std::string_view property) {
  using Entry = std::pair<std::string_view, Property>;
  static constexpr std::array per_axis{Entry{"", Property::extent}, Entry{"stride.", Property::stride},
                                       Entry{"min.", Property::min}};
  static constexpr std::array plain{Entry{"dtype", Property::dtype},
                                    Entry{"size", Property::size},
                                    Entry{"floating", Property::floating},
                                    Entry{"block", Property::block},
                                    Entry{"lanes", Property::lanes},
                                    Entry{"row_alignment", Property::row_alignment},
                                    Entry{"element_alignment", Property::element_alignment},
                                    Entry{"present", Property::present},
                                    Entry{"texel", Property::texel}};
  for (const auto& [prefix, which] : per_axis) {
    if (!property.starts_with(prefix)) continue;
    if (const std::optional<Axis> axis = axis_named(property.substr(prefix.size()))) {
      return Variable{.source = Variable::Source::operand, .property = which, .axis = *axis, .index = operand};
    }
  }
  for (const auto& [name, which] : plain) {
    if (property == name) return Variable{.source = Variable::Source::operand, .property = which, .index = operand};
  }
  return std::nullopt;
}

std::int64_t property_of(const View& view, const Variable& variable) {
  switch (variable.property) {
    case Property::extent: return view.extent(variable.axis);
    case Property::stride: return view.stride(variable.axis);
    case Property::min: return view.dims[variable.axis].min;
    case Property::dtype: return static_cast<std::int64_t>(view.dtype);
    case Property::size: return size_of(view.dtype);
    case Property::floating: return is_floating(view.dtype) ? 1 : 0;
    case Property::block: return view.layout.block();
    case Property::lanes: return view.lanes();
    case Property::row_alignment: return view.row_alignment();
    case Property::element_alignment: return view.element_alignment();
    case Property::present: return 1;
    case Property::texel: return view.is_image() ? code_of(*view.image_format) : 0;
    default: return 0;
  }
}

std::optional<Number> number_of(const Parameter& parameter, const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || parameter.type != ParameterType::choice) return std::nullopt;
  return std::int64_t{std::ranges::find(parameter.choices, *text) - parameter.choices.begin()};
}

}  // namespace kerncat
