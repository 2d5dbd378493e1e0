#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kerncat/plan.hpp"
#include "kerncat/tensor.hpp"
#include "needs.hpp"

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

/// Whether the kernel reaches an image that the launch is given, rather than one of the plan's own.
[[nodiscard]] inline bool is_image_argument(const Operand& operand) {
  return operand.view.is_image() && operand.buffer != no_buffer;
}

/// The usage bit that a slot of that type needs: a buffer's for the first two, and else an image's.
[[nodiscard]] VkFlags usage_for(SlotType type);

/// What a sequence of plans asks of the buffers that it runs on. Views are fixed when plans are made, so the geometry
/// is worked out once, and a launch only compares sizes and pointers.
class Footprint {
 public:
  /// Throws if the plans are unsafe on any buffers.
  explicit Footprint(std::span<const Plan> plans);

  [[nodiscard]] std::int64_t scratch_size() const { return needs_[scratch_buffer].bytes.end; }

  /// Throws if a view leaves its buffer, or the plans would overwrite what they have yet to read.
  void check(const Arguments& arguments) const;

  /// The same for scratch memory that the caller gives.
  void check_scratch(const Buffer& scratch, const Arguments& arguments) const;

 private:
  /// Two of a launch's buffers that must not be the same one.
  struct Clash {
    int written = 0;
    int other = 0;
    std::string descriptor;
  };

  void add_needs(const Plan& plan);
  void add_needs(const Operand& operand, Access access, VkFlags usage);
  void add_clashes(const Binding& writer, const Plan& plan, bool same_plan);
  [[nodiscard]] bool intersect(const Buffer& a, int a_number, const Buffer& b, int b_number) const;

  std::vector<Needs> needs_;  ///< By the numbering of `Operand::buffer`.
  std::vector<Clash> clashes_;
};

}  // namespace kerncat::vulkan
