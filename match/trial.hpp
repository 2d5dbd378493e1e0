#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kerncat/internal/specialization.hpp"
#include "kerncat/match.hpp"
#include "request.hpp"

namespace kerncat {

/// What a refusal says: "{field} {needs}, got {got}".
struct Reason {
  std::string field, needs, got;
};

/// Tries descriptors against one request, one at a time, and gives their expressions its values.
class Trial final : public Scope {
 public:
  explicit Trial(const Request& request) : request_(request) {}

  /// The descriptor's plan, or nothing. A refusal is put into words only if there is a `rejection` to hold them.
  [[nodiscard]] std::optional<Plan> run(const std::shared_ptr<const Descriptor>& descriptor, Rejection* rejection);

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const Query& query() const { return request_.query; }
  [[nodiscard]] const Descriptor& descriptor() const { return *descriptor_; }
  [[nodiscard]] const Specialization& rules() const { return *descriptor_->specialization; }

  /// Makes the operands and lets ready. The query must be known to have the descriptor's operands, reductions and
  /// parameters.
  void bind();
  void start_pass(std::int64_t pass);

  /// By the descriptor's numbering. Null for an absent extra.
  [[nodiscard]] const Operand* operand(std::size_t index) const { return operands_[index]; }

  /// A present operand as the kernel sees it.
  [[nodiscard]] const View& view(std::size_t index) const;

  /// Where the free part of the scratch buffer starts, past the intermediates.
  [[nodiscard]] std::int64_t scratch_end() const { return scratch_end_; }

  /// Returns `holds`. The first condition that fails refuses the descriptor, and `reason()` says why.
  bool require(bool holds, auto reason) {
    if (holds) return true;
    if (!refused_ && rejection_ != nullptr) record(reason());
    refused_ = true;
    return false;
  }

  [[nodiscard]] bool refused() const { return refused_; }

  /// Requires the expression to be an integer in a range. If it is not, gives `min`, so that the caller can go on.
  [[nodiscard]] std::int64_t integer(const Expression& expression, std::string_view field, std::int64_t min,
                                     std::int64_t max);

 private:
  [[nodiscard]] Number read(const Variable& variable) const override;
  void record(Reason reason);
  [[nodiscard]] Plan lay_out(const std::shared_ptr<const Descriptor>& kernel);
  void add_own_operands();

  const Request& request_;
  const Descriptor* descriptor_ = nullptr;
  Rejection* rejection_ = nullptr;
  bool refused_ = false;
  std::int64_t pass_ = 0;
  std::vector<const Operand*> operands_;
  std::vector<View> unpacked_;  ///< Filled only where the kernel sees an operand unpacked or widened.
  std::vector<Operand> own_;    ///< The descriptor's tables and intermediates.
  std::int64_t scratch_end_ = 0;
};

/// Whether the query is one that the descriptor is specialized for. Binds the trial on the way.
[[nodiscard]] bool meets_conditions(Trial& trial);

/// Lays out the launch, which the trial may still refuse for a device limit or a value that does not fit.
[[nodiscard]] Plan lay_out_launch(Trial& trial);

/// Whether an operand is a Vulkan image that the kernel reads as f32 by made-up addresses. One whose rule has an
/// `image` of its own is bound as it is.
[[nodiscard]] bool is_widened(const View& view, const Specialization& rules, std::size_t operand);

/// Requires each operand that is a Vulkan image to be among the descriptor's `image_operands`, or else to be the very
/// image that its rule states.
[[nodiscard]] bool takes_its_images(Trial& trial);

/// If the plan has such operands, gives it the module that takes them, and their slots.
void bind_image_operands(Trial& trial, Plan& plan);

/// Requires that each operand which the plan binds as a buffer, an image or in place can be, and that the device has
/// room for the slots.
void check_bound_operands(Trial& trial, const Plan& plan);

/// The most that any device asks of a bound buffer's offset.
inline constexpr std::int64_t intermediate_alignment = 256;

}  // namespace kerncat
