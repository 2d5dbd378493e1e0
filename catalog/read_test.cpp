#include <bit>
#include <cmath>
#include <limits>

#include "kerncat/internal/text.hpp"
#include "manifest.hpp"

namespace kerncat {
namespace {

using Bytes = std::vector<std::byte>;

template <class T>
void append(Bytes& bytes, T value) {
  const auto raw = std::as_bytes(std::span(&value, 1));
  bytes.insert(bytes.end(), raw.begin(), raw.end());
}

template <class T>
T whole(JsonNode node) {
  return static_cast<T>(node.integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

std::uint32_t f32_bits(JsonNode node) {
  if (std::abs(node.real()) > std::numeric_limits<float>::max()) node.refuse("must fit f32, got {}", node.real());
  return std::bit_cast<std::uint32_t>(static_cast<float>(node.real()));
}

void append_element(Bytes& bytes, DType dtype, JsonNode node) {
  switch (dtype) {
    case DType::u8: return append(bytes, whole<std::uint8_t>(node));
    case DType::s8: return append(bytes, whole<std::int8_t>(node));
    case DType::u16: return append(bytes, whole<std::uint16_t>(node));
    case DType::s32: return append(bytes, whole<std::int32_t>(node));
    case DType::u32: return append(bytes, whole<std::uint32_t>(node));
    case DType::f16: return append(bytes, f16_bits(node.real()));
    case DType::f32: return append(bytes, f32_bits(node));
    case DType::bf16: {
      const std::uint32_t bits = f32_bits(node);
      return append(bytes, static_cast<std::uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16));
    }
  }
}

TestVector::Array read_array(JsonNode node, PackFiles& files) {
  node.allow_keys({"view", "values", "file"});
  const std::string& text = node.at("view").text();
  TestVector::Array array{.view = node.at("view").blame([&] { return View::parse(text); })};
  const std::optional<JsonNode> file = node.find("file");
  if (file.has_value() == node.find("values").has_value()) node.refuse("must have either 'values' or a 'file'");
  if (file) {
    array.bytes = files.data(*file);
  } else {
    Bytes bytes;
    for (const JsonNode value : node.at("values").elements()) append_element(bytes, array.view.dtype, value);
    array.bytes = std::make_shared<const Bytes>(std::move(bytes));
  }
  if (std::cmp_not_equal(array.bytes->size(), array.view.bytes().end)) {
    node.refuse("{} takes {} bytes, got {}", text, array.view.bytes().end, array.bytes->size());
  }
  return array;
}

}  // namespace

TestVector read_test(JsonNode node, PackFiles& files) {
  node.allow_keys({"steps", "descriptor", "inputs", "output", "tolerance"});
  TestVector test{.descriptor = node.text_or("descriptor", ""), .output = read_array(node.at("output"), files)};
  for (const JsonNode step : some_elements(node.at("steps"))) test.steps.push_back(step.text());
  for (const JsonNode input : some_elements(node.at("inputs"))) test.inputs.push_back(read_array(input, files));
  if (const auto tolerance = node.find("tolerance")) {
    test.tolerance = tolerance->real();
    if (test.tolerance < 0) tolerance->refuse("must not be negative");
  }
  return test;
}

}  // namespace kerncat
