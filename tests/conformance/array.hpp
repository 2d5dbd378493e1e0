#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kerncat/server.hpp"

namespace kerncat::conformance {

using Numbers = std::vector<double>;

/// One server for the whole program, on the tests' device. It has no validation layer, which would slow each pipeline.
[[nodiscard]] Server& server();

/// Steps with a space between them, as on the command line.
[[nodiscard]] Pipeline pipeline_of(const std::string& steps);

/// A dense array, such as "u8:hw:1x4", of numbers that its dtype can hold. Takes u8, s8, u16, s32 and f32.
[[nodiscard]] HostTensor array(std::string_view view, const Numbers& numbers);

/// Every element of a dense array in the order of memory, the padding lanes of a channel block included.
[[nodiscard]] Numbers numbers_of(const HostTensor& tensor);

[[nodiscard]] HostTensor run(const std::string& steps, const HostTensor& input);
[[nodiscard]] Numbers run(const std::string& steps, std::string_view view, const Numbers& numbers);

/// 0, 1, 2 and so on.
[[nodiscard]] Numbers ramp(std::int64_t count);

}  // namespace kerncat::conformance
