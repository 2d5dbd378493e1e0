#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "kerncat/server.hpp"
#include "kernels/forms.hpp"
#include "reference/oracle.hpp"

namespace kerncat::test {

/// One launch of a pipeline. The host tensors for its views of Vulkan images have the views that `on_host` gives.
struct Job {
  Pipeline steps;
  std::vector<View> inputs;
  View output;
  Demands demands;

  /// Buffers end where their views do, and the validation layer reports any access past them. Otherwise they have 64
  /// bytes of poison on each side, and the layer, which makes a kernel ten times slower to compile, is on only with
  /// KERNCAT_TEST_VALIDATION=1.
  bool exact_buffers = false;
  bool in_place = false;  ///< The output is in the first input's buffer.

  /// The device's profile is cut to the limits that Vulkan guarantees, as KERNCAT_TEST_LIMITS=1 does for every job.
  bool guaranteed_limits = false;
};

/// With or without the validation layer, as `exact_buffers` says.
[[nodiscard]] Server& server_for(const Job& job);

[[nodiscard]] Pipeline pipeline_of(std::initializer_list<std::string_view> steps);
[[nodiscard]] std::string describe(const Job& job);

/// A job from "u8:hwc:9x7x3" to the dense output that its steps describe.
[[nodiscard]] Job job_of(std::string_view input, std::initializer_list<std::string_view> steps);

[[nodiscard]] Program plan_of(const Job& job, const DeviceProfile& profile);

/// For the device under test.
[[nodiscard]] Program plan_of(const Job& job);
[[nodiscard]] bool uses(const Program& program, std::string_view descriptor);

/// The job pinned to each descriptor that can run one of its stages with no further split.
[[nodiscard]] std::vector<Job> on_each_descriptor(const Job& job);

/// Bytes between the elements, padding lanes included, are NaN or else the largest value.
[[nodiscard]] HostTensor tensor_of(const View& view, const std::function<std::uint32_t(const Extents&)>& bits_at);
[[nodiscard]] HostTensor tensor_of(const View& view, const std::vector<double>& values);

/// Values that span what both the view's dtype and `narrowed_to` hold, and a little more. Much of alpha is 0.
[[nodiscard]] HostTensor random_tensor(const View& view, Random& random, DType narrowed_to = DType::f32);
[[nodiscard]] std::vector<HostTensor> random_inputs(const Job& job);

/// Every element, with x varying fastest and then y, z and the channel.
[[nodiscard]] std::vector<double> values_of(const HostTensor& tensor);

[[nodiscard]] inline reference::Array array_of(const HostTensor& tensor) { return {tensor.bytes, tensor.view}; }

/// Launches into a poisoned output, and checks that padding lanes are 0 and that nothing else around it has changed.
HostTensor launch(const Job& job, const std::vector<HostTensor>& inputs);

/// As `launch`, and compares every element with the reference.
HostTensor check(const Job& job, const std::vector<HostTensor>& inputs);
HostTensor check(const Job& job);

/// For the conventions that the reference does not model: the job gives the bits that a general kernel does.
void check_against_general(const Job& job);

}  // namespace kerncat::test
