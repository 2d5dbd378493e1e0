#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kerncat/catalog.hpp"
#include "kerncat/internal/json.hpp"

namespace kerncat {

/// Collects what is wrong with a pack, so that reading can go on with whatever does not depend on the faulty part.
class Problems {
 public:
  /// Runs `read`, and returns whether it found nothing wrong.
  bool attempt(auto read) {
    const std::size_t before = count_;
    try {
      read();
    } catch (const JsonError& error) {
      add(error.place, error.cause);
    }
    return count_ == before;
  }

  void add(const JsonPlace& place, const std::string& cause);

  /// Names what is being read, such as a descriptor's id, for the problems that follow. Empty for nothing.
  void set_subject(std::string subject) { subject_ = std::move(subject); }

  /// Whether there are so many that more would not help.
  [[nodiscard]] bool overflow() const;
  [[nodiscard]] const std::vector<Problem>& list() const { return list_; }

  /// Throws `invalid_pack`, with a line for each problem.
  void throw_if_any() const;

 private:
  std::vector<Problem> list_;
  std::size_t count_ = 0;
  std::string subject_;
  std::string message_;
};

}  // namespace kerncat
