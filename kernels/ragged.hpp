#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel.hpp"
#include "row_stream.hpp"

namespace kerncat {

/// One image's kernel in a batch.
struct Member {
  Kernel* kernel;
  std::int64_t image;             ///< Its number in the batch.
  std::int64_t row;               ///< Its place in the array that the dispatch stores to.
  std::optional<RowStream> rows;  ///< In a ragged group.
};

/// Kernels that run as one dispatch.
struct Group {
  std::vector<Member> members;
  bool is_ragged = false;  ///< Otherwise it has one member, which needs a dispatch of its own.
  std::string split;       ///< Why it is not part of the first group.
};

/// Sorts kernels by the pipeline that they need. Those of a ragged group are rewritten as resizes.
[[nodiscard]] std::vector<Group> grouped(std::span<const Member> members, bool store_to_output);

/// A ragged group's query, with all that a match depends on, but the tables of one image only.
[[nodiscard]] Query draft_query(const Group& group, const Operand& dst);

/// Gives a draft the tables of every image: `x_steps` and `y_stream` if `streams`, and else `x_table` and `y_table`.
void add_images(Query& draft, const Group& group, bool streams);

}  // namespace kerncat
