#include "array.hpp"

#include <cstring>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "support/test_device.hpp"

namespace kerncat::conformance {
namespace {

/// Calls `visit` with a value of the dtype's C++ type.
auto with_type(DType dtype, auto visit) {
  switch (dtype) {
    case DType::u8: return visit(std::uint8_t{});
    case DType::s8: return visit(std::int8_t{});
    case DType::u16: return visit(std::uint16_t{});
    case DType::s32: return visit(std::int32_t{});
    case DType::f32: return visit(float{});
    default: throw std::invalid_argument("conformance cases take no " + std::string(name_of(dtype)));
  }
}

}  // namespace

Server& server() {
  // Never destroyed: at exit the driver's own static objects may be gone first.
  static auto* const shared = new Server({.device = test::device_name()});
  return *shared;
}

Pipeline pipeline_of(const std::string& steps) {
  Pipeline pipeline;
  std::istringstream words(steps);
  for (std::string step; words >> step;) pipeline.then(step);
  return pipeline;
}

HostTensor array(std::string_view view, const Numbers& numbers) {
  const View parsed = View::parse(view);
  return with_type(parsed.dtype, [&]<class T>(T) {
    const std::vector<T> elements(numbers.begin(), numbers.end());
    const auto bytes = std::as_bytes(std::span(elements));
    return HostTensor{{bytes.begin(), bytes.end()}, parsed};
  });
}

Numbers numbers_of(const HostTensor& tensor) {
  return with_type(tensor.view.dtype, [&]<class T>(T) {
    const auto bytes = std::span(tensor.bytes).subspan(static_cast<std::size_t>(tensor.view.offset));
    std::vector<T> elements(bytes.size() / sizeof(T));
    std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(T));
    return Numbers(elements.begin(), elements.end());
  });
}

HostTensor run(const std::string& steps, const HostTensor& input) {
  return server().download(server().run(pipeline_of(steps), server().upload(input)));
}

Numbers run(const std::string& steps, std::string_view view, const Numbers& numbers) {
  return numbers_of(run(steps, array(view, numbers)));
}

Numbers ramp(std::int64_t count) {
  Numbers numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return numbers;
}

}  // namespace kerncat::conformance
