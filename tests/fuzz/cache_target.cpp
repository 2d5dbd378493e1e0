#include "kerncat/internal/fail.hpp"
#include "target.hpp"
#include "vulkan/cache_files.hpp"

namespace kerncat::fuzz {
namespace {

constexpr std::uint64_t cache_key = 0x1234;

std::string cache_file(std::string_view payload) {
  const vulkan::CacheHeader header = vulkan::cache_header(cache_key, std::as_bytes(std::span(payload)));
  return std::string(reinterpret_cast<const char*>(header.data()), sizeof header).append(payload);
}

std::optional<std::string_view> payload_of(std::string_view file, std::uint64_t key = cache_key) {
  const auto payload = vulkan::cache_payload(key, std::as_bytes(std::span(file)));
  if (!payload) return std::nullopt;
  return std::string_view(reinterpret_cast<const char*>(payload->data()), payload->size());
}

/// No mutation gets past a checksum, so an input that does not start as a file does is made the payload of one.
void check_cache(std::string_view input) {
  std::string file = input.starts_with(cache_file("").front()) ? std::string(input) : cache_file(input);
  const std::optional<std::string_view> payload = payload_of(file);
  require(payload || file == input, "a file that was just written reads back");
  if (!payload) refuse("the file is damaged");
  require(cache_file(*payload) == file, "only what was written is read");
  require(!payload_of(file, cache_key + 1), "another driver's file is not read");
  require(!payload_of(file.substr(0, file.size() - 1)) && !payload_of(file + '\0'), "a file has its exact length");
  file[std::hash<std::string>()(file) % file.size()] ^= 1;
  require(!payload_of(file), "a changed bit is noticed");
}

Texts cache_seeds() { return {cache_file(""), cache_file("one pipeline, 2: another"), std::string(300, 'p')}; }

}  // namespace

const Target cache_target{"cache", cache_seeds, check_cache};

}  // namespace kerncat::fuzz
