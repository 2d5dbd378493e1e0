#pragma once

// Between tensors and Python's arrays. Call these with the GIL held; they release it while they work.

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <string>

#include "session.hpp"

namespace kerncat::python {

namespace nb = nanobind;

auto without_gil(auto work) {
  const nb::gil_scoped_release released;
  return work();
}

/// `array` is NumPy's, in the host's byte order.
[[nodiscard]] std::shared_ptr<Resident> upload(Session& session, nb::handle array,
                                               const std::optional<std::string>& layout);

[[nodiscard]] nb::object to_numpy(Resident& resident);

/// DLPack's type and number of the device that the tensor is offered on: CUDA's if it has this one, or else the host.
[[nodiscard]] std::pair<int, int> dlpack_device(Resident& resident);

/// `__dlpack__`, as the Python array API standard states it.
[[nodiscard]] nb::object to_dlpack(Resident& resident, std::optional<std::intptr_t> stream, nb::handle max_version,
                                   std::optional<std::pair<int, int>> device, std::optional<bool> copy);

}  // namespace kerncat::python
