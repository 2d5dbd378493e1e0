#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kerncat/plan.hpp"
#include "kerncat/tensor.hpp"

namespace kerncat::vulkan {

/// The tensors of one launch. Only their buffers count here, since plans carry their own views.
struct Arguments {
  std::span<const Tensor> inputs;
  const Tensor* output = nullptr;

  /// By the numbering of `Operand::buffer`; not for scratch.
  [[nodiscard]] const Buffer& buffer(int number) const {
    return number == output_buffer ? *output->buffer
                                   : *inputs[static_cast<std::size_t>(number - first_input_buffer)].buffer;
  }
};

/// What a sequence of plans asks of the buffers that it runs on. Views are fixed when plans are made, so the geometry
/// is worked out once, and a launch only compares sizes and pointers.
class Footprint {
 public:
  /// Throws if the plans are unsafe on any buffers.
  explicit Footprint(std::span<const Plan> plans);

  [[nodiscard]] std::int64_t scratch_size() const { return sizes_[scratch_buffer]; }

  /// Throws if a view leaves its buffer, or the plans would overwrite what they have yet to read.
  void check(const Arguments& arguments) const;

 private:
  /// Two of a launch's buffers that must not be the same one.
  struct Clash {
    int written = 0;
    int other = 0;
    std::string descriptor;
  };

  void add_size(const Operand& operand);
  void add_clashes(const Binding& writer, const Plan& plan, bool same_plan);

  std::vector<std::int64_t> sizes_;  ///< The bytes that each buffer needs.
  std::vector<Clash> clashes_;
};

}  // namespace kerncat::vulkan
