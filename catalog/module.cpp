#include "module.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <spirv.hpp>

#include "kerncat/internal/checksum.hpp"
#include "kerncat/internal/fail.hpp"

namespace kerncat {
namespace {

using Feature = std::pair<std::uint32_t, std::string_view>;

/// From the Vulkan specification's table of SPIR-V capabilities. Those with no name need nothing beyond Vulkan 1.2,
/// or are float controls, whose execution modes say which width they need.
constexpr auto capability_features = std::to_array<Feature>({
    {spv::CapabilityMatrix, ""},
    {spv::CapabilityShader, ""},
    {spv::CapabilityShaderNonUniform, ""},
    {spv::CapabilityImageQuery, ""},
    {spv::CapabilitySampled1D, ""},
    {spv::CapabilityImage1D, ""},
    {spv::CapabilitySampledBuffer, ""},
    {spv::CapabilityImageBuffer, ""},
    {spv::CapabilityDenormPreserve, ""},
    {spv::CapabilityDenormFlushToZero, ""},
    {spv::CapabilitySignedZeroInfNanPreserve, ""},
    {spv::CapabilityRoundingModeRTE, ""},
    {spv::CapabilityRoundingModeRTZ, ""},
    {spv::CapabilityImageGatherExtended, "shaderImageGatherExtended"},
    {spv::CapabilityStorageImageExtendedFormats, "shaderStorageImageExtendedFormats"},
    {spv::CapabilityStorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"},
    {spv::CapabilityStorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"},
    {spv::CapabilityInt8, "shaderInt8"},
    {spv::CapabilityInt16, "shaderInt16"},
    {spv::CapabilityInt64, "shaderInt64"},
    {spv::CapabilityFloat16, "shaderFloat16"},
    {spv::CapabilityFloat64, "shaderFloat64"},
    {spv::CapabilityInt64Atomics, "shaderBufferInt64Atomics"},
    {spv::CapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {spv::CapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {spv::CapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
    {spv::CapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
    {spv::CapabilityStoragePushConstant8, "storagePushConstant8"},
    {spv::CapabilityStoragePushConstant16, "storagePushConstant16"},
    {spv::CapabilityPhysicalStorageBufferAddresses, "bufferDeviceAddress"},
    {spv::CapabilityVariablePointers, "variablePointers"},
    {spv::CapabilityVariablePointersStorageBuffer, "variablePointersStorageBuffer"},
    {spv::CapabilityVulkanMemoryModel, "vulkanMemoryModel"},
    {spv::CapabilityVulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},
    {spv::CapabilityWorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"},
    {spv::CapabilityDotProduct, "shaderIntegerDotProduct"},
    {spv::CapabilityDotProductInputAll, "shaderIntegerDotProduct"},
    {spv::CapabilityDotProductInput4x8Bit, "shaderIntegerDotProduct"},
    {spv::CapabilityDotProductInput4x8BitPacked, "shaderIntegerDotProduct"},
    {spv::CapabilityCooperativeMatrixNV, "cooperativeMatrix"},
    {spv::CapabilityGroupNonUniform, "subgroupBasic"},
    {spv::CapabilityGroupNonUniformVote, "subgroupVote"},
    {spv::CapabilityGroupNonUniformArithmetic, "subgroupArithmetic"},
    {spv::CapabilityGroupNonUniformBallot, "subgroupBallot"},
    {spv::CapabilityGroupNonUniformShuffle, "subgroupShuffle"},
    {spv::CapabilityGroupNonUniformShuffleRelative, "subgroupShuffleRelative"},
    {spv::CapabilityGroupNonUniformClustered, "subgroupClustered"},
    {spv::CapabilityGroupNonUniformQuad, "subgroupQuad"},
});

/// Each is followed by a width in bits.
constexpr auto float_control_features = std::to_array<Feature>({
    {spv::ExecutionModeDenormPreserve, "shaderDenormPreserveFloat"},
    {spv::ExecutionModeDenormFlushToZero, "shaderDenormFlushToZeroFloat"},
    {spv::ExecutionModeSignedZeroInfNanPreserve, "shaderSignedZeroInfNanPreserveFloat"},
    {spv::ExecutionModeRoundingModeRTE, "shaderRoundingModeRTEFloat"},
    {spv::ExecutionModeRoundingModeRTZ, "shaderRoundingModeRTZFloat"},
});

std::optional<std::string> feature_in(std::span<const Feature> table, std::uint32_t key) {
  const auto found = std::ranges::find(table, key, &Feature::first);
  return found == table.end() ? std::nullopt : std::optional(std::string(found->second));
}

/// Collects features and specialization constants. SPIR-V declares decorations, then types, then constants.
struct Declarations {
  void read(std::uint32_t opcode, std::span<const std::uint32_t> operands) {
    const auto operand = [&](std::size_t i) { return i < operands.size() ? operands[i] : 0; };
    switch (opcode) {
      case spv::OpCapability:
        features.insert(
            feature_in(capability_features, operand(0)).value_or(fmt::format("spirvCapability{}", operand(0))));
        break;
      case spv::OpExecutionMode:
        if (const auto control = feature_in(float_control_features, operand(1))) {
          features.insert(*control + std::to_string(operand(2)));
        }
        break;
      case spv::OpDecorate:
        if (operand(1) == spv::DecorationSpecId) specialization_ids[operand(0)] = operand(2);
        break;
      case spv::OpTypeBool: types[operand(0)] = ConstantType::boolean; break;
      case spv::OpTypeInt:
      case spv::OpTypeFloat:
        if (operand(1) == 32) types[operand(0)] = opcode == spv::OpTypeInt ? ConstantType::integer : ConstantType::real;
        break;
      case spv::OpSpecConstantTrue:
      case spv::OpSpecConstantFalse:
      case spv::OpSpecConstant:
        if (const auto id = specialization_ids.find(operand(1)); id != specialization_ids.end()) {
          constants[id->second] = types.try_emplace(operand(0), ConstantType::unsupported).first->second;
        }
        break;
      default: break;
    }
  }

  std::set<std::string> features;
  std::map<std::uint32_t, std::uint32_t> specialization_ids;  ///< By result id.
  std::map<std::uint32_t, ConstantType> types;                ///< By result id.
  std::map<std::uint32_t, ConstantType> constants;
};

}  // namespace

std::string hash_text(std::span<const std::byte> bytes) { return fmt::format("xxh3:{:016x}", checksum(bytes)); }

ScannedModule scan_module(std::string name, std::span<const std::byte> bytes) {
  if (bytes.size() % 4 != 0 || bytes.size() < 4 * header_words) {
    refuse("{} is not SPIR-V: it has {} bytes, not a header and whole words", name, bytes.size());
  }
  Module module{.name = std::move(name), .words = std::vector<std::uint32_t>(bytes.size() / 4)};
  std::memcpy(module.words.data(), bytes.data(), bytes.size());
  if (module.words[0] != spv::MagicNumber) refuse("{} is not SPIR-V: it lacks the magic number", module.name);
  module.hash = checksum(bytes);

  Declarations declarations;
  for (auto rest = std::span(module.words).subspan(header_words); !rest.empty();) {
    const std::uint32_t opcode = rest[0] & spv::OpCodeMask;
    const std::uint32_t length = rest[0] >> spv::WordCountShift;
    if (length == 0 || length > rest.size()) refuse("{} is not valid SPIR-V: an instruction is cut short", module.name);
    if (opcode == spv::OpFunction) break;
    declarations.read(opcode, rest.subspan(1, length - 1));
    rest = rest.subspan(length);
  }
  declarations.features.erase("");
  module.features.assign(declarations.features.begin(), declarations.features.end());
  return {std::make_shared<const Module>(std::move(module)), std::move(declarations.constants)};
}

}  // namespace kerncat
