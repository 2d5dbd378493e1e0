#pragma once

#include <string_view>
#include <vector>

#include "kerncat/step.hpp"

namespace kerncat {

/// An ordered list of steps. A plain value that knows no device, shape or dtype. With no steps it copies.
class Pipeline {
 public:
  Pipeline& then(Step step);
  Pipeline& then(std::string_view step);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  bool operator==(const Pipeline&) const = default;

 private:
  std::vector<Step> steps_;
};

}  // namespace kerncat
