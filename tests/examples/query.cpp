// Asks which kernel would run, on a machine that needs no GPU and no Vulkan.
#include <iostream>

#include "kerncat/offline.hpp"

int main() {
  using namespace kerncat;
  const Query query = blur_pass(View::parse("f32:hw:1080x1920"), {.radius = 3, .axis = Axis::x});
  const Resolution found = explain(builtin_catalog(), query, DeviceProfile::typical());
  std::cout << found.explanation();
  return found ? 0 : 1;
}
