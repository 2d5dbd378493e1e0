#include <doctest/doctest.h>

#include "kerncat/internal/text.hpp"
#include "kernels/random.hpp"
#include "target.hpp"

namespace kerncat::fuzz {
namespace {

bool accepted(const Target& target, const std::string& input) {
  try {
    return target.accepts(input);
  } catch (const std::exception& error) {
    FAIL_CHECK(std::string(error.what()) << "\nfor the input " << printable(input, 4000));
    return false;
  }
}

TEST_CASE("each parser takes its seeds, and keeps its properties when they are changed") {
  for (const Target* target : targets()) {
    const std::string name(target->name);
    INFO(name);
    const Texts seeds = target->seeds();
    for (const std::string& seed : seeds) CHECK_NOTHROW(target->check(seed));

    std::mt19937 random(static_cast<std::uint32_t>(test::Random(name).bits()));
    const int count = 500 * test::rounds();
    int passed = 0;
    for (int i = 0; i < count; ++i) {
      passed += accepted(*target, mutated(seeds[random() % seeds.size()], seeds, random)) ? 1 : 0;
    }
    // Otherwise the properties of one of the two outcomes would go untried.
    CHECK(passed > count / 50);
    CHECK(passed < count - count / 50);
  }
}

}  // namespace
}  // namespace kerncat::fuzz
