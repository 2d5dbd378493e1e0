#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "kerncat/internal/integer.hpp"
#include "kerncat/internal/text.hpp"
#include "trial.hpp"

namespace kerncat {
namespace {

constexpr std::int64_t max_passes = std::int64_t{1} << 22;

/// Scratch that is too long for one axis is laid out in rows of this many bytes.
constexpr std::int64_t scratch_row = 4096;

constexpr std::size_t unused_bytes = 256;

template <class T>
using Limits = std::numeric_limits<T>;

static_assert(sizeof(ViewField) == 64);

View scratch_view(std::int64_t offset, std::int64_t bytes) {
  View view = bytes <= max_extent ? View::dense(DType::u8, Layout::w, {bytes})
                                  : View::dense(DType::u8, Layout::hw, {ceil_div(bytes, scratch_row), scratch_row});
  view.offset = offset;
  return view;
}

/// Builds a plan. It goes on after a refusal, with harmless values, and the caller drops the result.
class Launch {
 public:
  explicit Launch(Trial& trial) : trial_(trial), rules_(trial.rules()), profile_(trial.request().profile) {}

  Plan lay_out() && {
    choose_threadgroup();
    check_device();
    if (trial_.refused()) return {};
    bind_operands();
    bind_scratch();
    plan_.constants.reserve(rules_.constants.size());
    for (const ConstantRule& rule : rules_.constants) plan_.constants.push_back({rule.id, bits_of(rule)});
    fill_parameter_block();
    for (const SlotRule& rule : rules_.slots) add_slot(rule);
    add_dispatches();
    return std::move(plan_);
  }

 private:
  void choose_threadgroup() {
    Size3& size = plan_.threadgroup;
    for (std::size_t i = 0; i < size.size(); ++i) {
      const Let& let = rules_.lets[i];
      size[i] = static_cast<std::uint32_t>(trial_.integer(let.value, let.name, 1, profile_.max_threadgroup[i]));
    }
    const Size3 demanded = trial_.query().demands.threadgroup.value_or(size);
    trial_.require(size == demanded, [&] {
      return Reason{"threadgroup", fmt::format("must be the {} that the query demands", fmt::join(demanded, "x")),
                    fmt::format("{}", fmt::join(size, "x"))};
    });
  }

  void at_most(const char* field, double got, std::uint32_t limit, const char* unit) {
    trial_.require(got <= limit, [&] {
      return Reason{field, fmt::format("must be at most the device's {} {}", limit, unit), fmt::format("{}", got)};
    });
  }

  void check_device() {
    for (const std::string& feature : rules_.features) {
      trial_.require(profile_.features.contains(feature),
                     [&] { return Reason{"device", "must have " + feature, printable(profile_.name)}; });
    }
    const Size3& size = plan_.threadgroup;
    const std::int64_t shared = trial_.integer(rules_.shared_memory, "shared memory", 0, Limits<std::int64_t>::max());
    at_most("threadgroup", static_cast<double>(size[0]) * size[1] * size[2], profile_.max_invocations, "invocations");
    at_most("shared memory", static_cast<double>(shared), profile_.max_shared_memory, "bytes");
    at_most("push constants", rules_.push_constants.size, profile_.max_push_constants, "bytes");
  }

  void bind_operands() {
    const std::size_t first_extra = rules_.first_extra();
    binding_of_.assign(rules_.first_own() + rules_.own.size(), Relocation::parameter_block);
    plan_.bindings.reserve(first_extra + trial_.query().extras.size() + 1);
    // Other fused work, such as a new order of channels, may read an element that another thread has written.
    const auto stays_put = [](const std::string& work) { return work == "post_ops"; };
    const bool in_place = trial_.request().operation->in_place && std::ranges::all_of(trial_.query().fused, stays_put);
    for (std::size_t i = 0; i < binding_of_.size(); ++i) {
      const Operand* operand = trial_.operand(i);
      if (operand == nullptr) continue;
      // A post-op operand is read at the position being written, so it is as safe as an in-place input.
      const bool may_alias = i >= first_extra ? !operand->data : i == 0 && in_place;
      binding_of_[i] = static_cast<int>(plan_.bindings.size());
      plan_.bindings.push_back(
          {.operand = {operand->name, trial_.view(i), operand->buffer, operand->data, operand->pointees},
           .access = rules_.is_written(i) ? Access::write : Access::read,
           .may_alias_output = may_alias && i < rules_.first_own()});
      if (const OperandRule* rule = rules_.rule_of(i)) {
        Binding& binding = plan_.bindings.back();
        binding.image = rule->image;
        binding.is_whole_image = rule->image && operand->view.is_image();
        binding.starts_as = rule->starts_as;
        if (rule->starts_as || (i >= first_extra && !rule->table)) binding.access = Access::read_write;
      }
    }
    plan_.operand_count = plan_.bindings.size();
    if (trial_.scratch_end() > trial_.query().scratch_offset) plan_.scratch_size = trial_.scratch_end();
  }

  void bind_scratch() {
    const std::int64_t bytes = trial_.integer(rules_.scratch, "scratch", 0, max_extent * scratch_row);
    if (bytes == 0) return;
    const View view = scratch_view(trial_.scratch_end(), bytes);
    scratch_binding_ = static_cast<int>(plan_.bindings.size());
    plan_.bindings.push_back({.operand = {"scratch", view, scratch_buffer}, .access = Access::read_write});
    plan_.scratch_size = view.bytes().end;
  }

  template <class T>
  T integer(const Expression& expression) {
    const auto max = static_cast<std::int64_t>(std::min<std::uint64_t>(Limits<T>::max(), Limits<std::int64_t>::max()));
    return static_cast<T>(trial_.integer(expression, expression.text, Limits<T>::min(), max));
  }

  float real(const Expression& expression) {
    const double value = real_of(trial_.evaluate(expression));
    const bool fits = !std::isfinite(value) || std::abs(value) <= Limits<float>::max();
    trial_.require(fits, [&] { return Reason{printable(expression.text), "must fit f32", spelled(value)}; });
    return fits ? static_cast<float>(value) : 0;
  }

  std::uint32_t bits_of(const ConstantRule& rule) {
    if (rule.type == ConstantType::real) return std::bit_cast<std::uint32_t>(real(rule.value));
    const std::int64_t value =
        trial_.integer(rule.value, rule.value.text, Limits<std::int32_t>::min(), Limits<std::uint32_t>::max());
    // Vulkan takes only 0 and 1 for a VkBool32.
    return static_cast<std::uint32_t>(rule.type == ConstantType::boolean && value != 0 ? 1 : value);
  }

  [[nodiscard]] ViewField view_field(std::size_t operand) const {
    if (trial_.operand(operand) == nullptr) return {};
    const View& view = trial_.view(operand);
    ViewField field{.block = view.layout.block()};
    for (const Axis axis : all_axes) {
      field.strides[axis] = view.stride(axis);
      field.extents[axis] = static_cast<std::int32_t>(view.extent(axis));
    }
    return field;
  }

  [[nodiscard]] int binding_of(const Field& field) const {
    if (field.target == Field::Target::operand) return binding_of_[field.operand];
    return field.target == Field::Target::scratch ? scratch_binding_ : Relocation::parameter_block;
  }

  void write(const Field& field, Block& block) {
    const auto store = [&](auto value) { std::memcpy(&block.bytes[field.offset], &value, sizeof value); };
    switch (field.type) {
      case FieldType::i32: store(integer<std::int32_t>(field.value)); break;
      case FieldType::u32: store(integer<std::uint32_t>(field.value)); break;
      case FieldType::i64: store(integer<std::int64_t>(field.value)); break;
      case FieldType::u64: store(integer<std::uint64_t>(field.value)); break;
      case FieldType::f32: store(real(field.value)); break;
      case FieldType::view: store(view_field(field.operand)); break;
      case FieldType::address: block.relocations.push_back({field.offset, binding_of(field)}); break;
      case FieldType::bytes: copy_table(field, block); break;
    }
  }

  void copy_table(const Field& field, Block& block) {
    const Operand* table = trial_.operand(field.operand);
    const std::size_t size = table != nullptr && table->data ? table->data->size() : 0;
    const bool fits = trial_.require(size == field.size, [&] {
      return Reason{field.value.text, fmt::format("must be a table of {} bytes", field.size),
                    size == 0 ? "none" : std::to_string(size)};
    });
    if (fits) std::ranges::copy(*table->data, block.bytes.begin() + field.offset);
  }

  /// A table of zeros, or of a block's fields, stands behind a slot that has no operand.
  void add_slot(const SlotRule& rule) {
    Slot& slot = plan_.slots.emplace_back(Slot{rule.set, rule.binding, rule.type, plan_.bindings.size(), rule.sampler});
    if (rule.type == SlotType::sampler) return;
    if (rule.operand && trial_.operand(*rule.operand) != nullptr) {
      slot.source = static_cast<std::size_t>(binding_of_[*rule.operand]);
      return;
    }
    // Padding is free to be read, and a uniform block is padded to sixteen bytes.
    Bytes bytes = rule.block ? filled(*rule.block, round_up(rule.block->size, 16)).bytes : Bytes(unused_bytes);
    const View view = rule.image
                          ? View::dense(rule.image->format->dtype, Layout::hwc, {1, 1, rule.image->format->channels})
                          : View::dense(DType::u8, Layout::w, {std::ssize(bytes)});
    plan_.bindings.push_back(
        {.operand = {.name = fmt::format("{} at set {}, binding {}", rule.block ? "the block" : "the filler", rule.set,
                                         rule.binding),
                     .view = view,
                     .data = std::make_shared<const Bytes>(std::move(bytes))},
         .image = rule.image});
  }

  Block filled(const BlockRule& rule, std::int64_t size) {
    Block block{.bytes = Bytes(static_cast<std::size_t>(size))};
    for (const Field& field : rule.fields) write(field, block);
    return block;
  }

  void fill_parameter_block() {
    // Never empty, so that it has an address.
    plan_.parameter_block = filled(rules_.parameter_block, round_up(std::max(rules_.parameter_block.size, 1U), 16));
    for (const Relocation& relocation : plan_.parameter_block.relocations) {
      if (relocation.binding == Relocation::parameter_block) continue;
      const Operand& operand = plan_.bindings[static_cast<std::size_t>(relocation.binding)].operand;
      trial_.require(operand.data != nullptr, [&] {
        return Reason{operand.name, "must be a table, since the parameter block holds its address", "a buffer's view"};
      });
    }
  }

  Size3 grid() {
    static constexpr std::array<std::string_view, 3> names{"grid.x", "grid.y", "grid.z"};
    Size3 size{};
    for (std::size_t i = 0; i < size.size(); ++i) {
      size[i] = static_cast<std::uint32_t>(trial_.integer(rules_.grid[i], names[i], 1, profile_.max_grid[i]));
    }
    return size;
  }

  void add_dispatches() {
    const std::int64_t passes = trial_.integer(rules_.passes, "passes", 1, max_passes);
    plan_.dispatches.push_back({grid(), filled(rules_.push_constants, rules_.push_constants.size)});
    for (std::int64_t pass = 1; pass < passes && !trial_.refused(); ++pass) {
      trial_.start_pass(pass);
      Dispatch dispatch{grid(), plan_.dispatches[0].push_constants};
      for (const Field& field : rules_.push_constants.fields) {
        if (field.value.varies == Expression::Varies::by_pass) write(field, dispatch.push_constants);
      }
      plan_.dispatches.push_back(std::move(dispatch));
    }
  }

  Trial& trial_;
  const Specialization& rules_;
  const DeviceProfile& profile_;
  Plan plan_;
  std::vector<int> binding_of_;  ///< For each operand; an absent one stands at the parameter block.
  int scratch_binding_ = Relocation::parameter_block;
};

}  // namespace

Plan lay_out_launch(Trial& trial) { return Launch(trial).lay_out(); }

}  // namespace kerncat
