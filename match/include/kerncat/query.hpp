#pragma once

// Any number of threads may read these types together, or one may change them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kerncat/operation.hpp"
#include "kerncat/value.hpp"
#include "kerncat/view.hpp"

namespace kerncat {

using Bytes = std::vector<std::byte>;
using Size3 = std::array<std::uint32_t, 3>;

/// The buffers of a launch are numbered: its output, its scratch memory, then its inputs.
inline constexpr int output_buffer = 0;
inline constexpr int scratch_buffer = 1;
inline constexpr int first_input_buffer = 2;

/// Where an intermediate lies that is only ever an image.
inline constexpr int no_buffer = -1;

struct Operand {
  std::string name;
  View view;
  int buffer = first_input_buffer;    ///< Which of the launch's buffers the view is in, unless it has `data`.
  std::shared_ptr<const Bytes> data;  ///< A table made on the host, uploaded once when the plan is prepared.

  /// Views that the kernel reads by way of this table. Each launch puts their addresses in the table's last bytes,
  /// eight for each, so one dispatch can read any number of buffers.
  std::shared_ptr<const std::vector<Operand>> pointees;
};

/// What a caller insists on.
struct Demands {
  std::string descriptor;  ///< Only this id may match; empty for any.
  std::optional<Size3> threadgroup;
  Values tile;  ///< Values for the descriptor's tunable names.

  bool operator==(const Demands&) const = default;
};

/// One kernel's worth of work.
struct Query {
  std::string category = "image";
  std::string operation;  ///< "blur_pass@1".

  /// A descriptor must state exactly these. The query's dtype is its first input's.
  std::vector<Operand> inputs, outputs;
  std::vector<Reduction> reductions;
  Values parameters;

  /// Work joined to the operation, such as "post_ops". A descriptor must list each in `fuses`.
  std::vector<std::string> fused;

  /// Tables, post-op operands and numbers about them, which a descriptor uses or ignores.
  std::vector<Operand> extras;
  Values facts;

  /// Where the free part of the scratch buffer starts; a multiple of 16.
  std::int64_t scratch_offset = 0;

  Demands demands;
};

}  // namespace kerncat
