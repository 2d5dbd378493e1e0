// fuzzer --target=NAME [libFuzzer's options] FOLDER. It first writes the target's seeds into the folder.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "kerncat/internal/text.hpp"
#include "target.hpp"

namespace {

using namespace kerncat;

const fuzz::Target* target = nullptr;
fuzz::Texts seeds;

std::string_view text_at(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::span words(*argv, static_cast<std::size_t>(*argc));
  for (const fuzz::Target* each : fuzz::targets()) {
    if (std::ranges::count(words, fmt::format("--target={}", each->name)) != 0) target = each;
  }
  if (target == nullptr) {
    fmt::print(stderr, "give --target={}\n", in_words(fuzz::targets(), "or", [](auto each) { return each->name; }));
    std::exit(2);
  }
  seeds = target->seeds();
  if (const std::filesystem::path folder = words.back(); is_directory(folder)) {
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      std::ofstream(folder / fmt::format("seed-{}", i), std::ios::binary) << seeds[i];
    }
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size, unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::mt19937 random(seed);
  return fuzz::mutated(text_at(data, size), seeds, random).copy(reinterpret_cast<char*>(data), max_size);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ignore = target->accepts(text_at(data, size));
  return 0;
}

}  // extern "C"
