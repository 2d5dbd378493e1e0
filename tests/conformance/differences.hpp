#pragma once

#include <map>
#include <string>

#include "array.hpp"

namespace kerncat::conformance {

/// An element may differ by `absolute + relative · |expected|`.
struct Bound {
  double absolute = 0;
  double relative = 0;
};

/// Fails the test at the first element past its bound, naming `what`. Returns the largest difference.
double check_close(const std::string& what, const Numbers& got, const Numbers& expected, Bound bound = {});

/// Runs the steps on an array and checks the result.
void check_run(const std::string& steps, const std::string& view, const Numbers& input, const Numbers& expected,
               Bound bound = {});

/// The largest difference that each kind of case showed.
class Differences {
 public:
  void add(const std::string& tool, const std::string& kind, double difference);

  /// Writes a Markdown table to standard output.
  void print() const;

 private:
  struct Row {
    int cases = 0;
    double largest = 0;
  };
  std::map<std::pair<std::string, std::string>, Row> rows_;
};

}  // namespace kerncat::conformance
