#pragma once

// Any number of threads may read these types together, or one may change them.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kerncat/dtype.hpp"

namespace kerncat {

/// A compiled compute shader.
struct Module {
  std::string name;
  std::vector<std::uint32_t> words;
  std::uint64_t hash = 0;             ///< XXH3 of the words.
  std::vector<std::string> features;  ///< The device features that its capabilities need, by their Vulkan names.
};

/// What a shader takes at one binding of a descriptor set.
enum class SlotType : std::uint8_t {
  storage_buffer,
  uniform_buffer,
  storage_image,
  sampled_image,
  combined_image_sampler,
  sampler,
};

struct Specialization;

/// One way to run an operation: a module, and the queries that it is specialized for.
struct Descriptor {
  std::string id;
  std::string summary;
  std::string category;
  std::string operation;  ///< "blur_pass@1".
  std::shared_ptr<const Module> module;
  std::string entry_point;
  int priority = 0;  ///< Higher wins. General kernels have 0.
  std::vector<DType> dtypes;
  std::map<std::string, std::vector<std::int64_t>> tunable;  ///< Tile choices that keep the result the same.
  std::shared_ptr<const Specialization> specialization;      ///< The rest of the manifest, compiled for the matcher.

  /// Kernels that run after this one on the same operands. Each is this descriptor with another module and launch.
  std::vector<std::shared_ptr<const Descriptor>> then;

  /// The same with the module that is built for image operands, if it has one.
  std::shared_ptr<const Descriptor> for_images;

  /// The descriptor as its manifest states it, with templates applied.
  [[nodiscard]] std::string json() const;
};

}  // namespace kerncat
