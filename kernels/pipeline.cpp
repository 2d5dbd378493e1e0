#include "kerncat/pipeline.hpp"

namespace kerncat {

Pipeline& Pipeline::then(Step step) {
  steps_.push_back(std::move(step));
  return *this;
}

Pipeline& Pipeline::then(std::string_view step) { return then(Step::parse(step)); }

}  // namespace kerncat
