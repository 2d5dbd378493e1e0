#include "kerncat/dtype.hpp"

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

struct Traits {
  std::string_view name;
  int size;
  bool floating;
  double full_scale;
};

constexpr std::array<Traits, all_dtypes.size()> traits{{
    {"u8", 1, false, 255},
    {"s8", 1, false, 127},
    {"u16", 2, false, 65535},
    {"s32", 4, false, 1},
    {"f16", 2, true, 1},
    {"bf16", 2, true, 1},
    {"f32", 4, true, 1},
    {"u32", 4, false, 255},
}};

const Traits& traits_of(DType dtype) { return traits.at(static_cast<std::size_t>(dtype)); }

}  // namespace

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
int size_of(DType dtype) { return traits_of(dtype).size; }
bool is_floating(DType dtype) { return traits_of(dtype).floating; }
double full_scale_of(DType dtype) { return traits_of(dtype).full_scale; }

DType parse_dtype(std::string_view name) {
  std::string known;
  for (const DType dtype : all_dtypes) {
    if (name_of(dtype) == name) return dtype;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name_of(dtype));
  }
  refuse("unknown dtype '{}': use one of {}", printable(name), known);
}

}  // namespace kerncat
