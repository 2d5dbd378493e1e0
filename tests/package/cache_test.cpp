#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <thread>

#include "kerncat/internal/checksum.hpp"
#include "kerncat/internal/disk.hpp"
#include "kerncat/server.hpp"
#include "server/intercept.hpp"
#include "support/temporary_folder.hpp"
#include "support/test_device.hpp"
#include "vulkan/cache_files.hpp"

namespace kerncat::test {
namespace {

namespace fs = std::filesystem;
using vulkan::CacheFiles;

/// Lavapipe's cache holds only a header. This one holds a number for each pipeline that was compiled with it.
struct CachingDriver {
  void wrap(Table& table) {
    intercept<&Table::vkCreatePipelineCache>(table, [this](auto real, auto device, auto info, auto, auto made) {
      if (info->initialDataSize > 0) ++loads;
      if (info->initialDataSize > 0 && refuses_data) return VK_ERROR_INITIALIZATION_FAILED;
      const VkPipelineCacheCreateInfo empty{.sType = info->sType};
      const VkResult result = real(device, &empty, nullptr, made);
      std::vector<std::uint64_t> words(info->initialDataSize / 8);
      if (!words.empty()) std::memcpy(words.data(), info->pInitialData, info->initialDataSize);
      caches[*made] = {words.empty() ? words.end() : words.begin() + header_words, words.end()};
      return result;
    });
    intercept<&Table::vkGetPipelineCacheData>(table, [this](auto, auto, auto cache, std::size_t* size, void* data) {
      std::vector<std::uint64_t> words(header_words, identity);
      words.insert(words.end(), caches[cache].begin(), caches[cache].end());
      *size = words.size() * 8;
      if (data != nullptr) std::memcpy(data, words.data(), *size);
      return VK_SUCCESS;
    });
    observe<&Table::vkCreateComputePipelines>(table, [this](auto, VkPipelineCache cache, auto, auto info, auto...) {
      const VkSpecializationInfo& constants = *info->stage.pSpecializationInfo;
      const std::uint64_t name = checksum({static_cast<const std::byte*>(constants.pData), constants.dataSize});
      if (cache == VK_NULL_HANDLE || caches[cache].insert(name).second) ++compiles;
    });
  }

  [[nodiscard]] Server server(const fs::path& folder) {
    compiles = loads = 0;
    return Server({.device = device_name(), .cache_folder = folder, .wrap_functions = [this](Table& vk) { wrap(vk); }});
  }

  static constexpr std::ptrdiff_t header_words = sizeof(VkPipelineCacheHeaderVersionOne) / 8;
  std::map<VkPipelineCache, std::set<std::uint64_t>> caches;
  std::uint64_t identity = 1;
  bool refuses_data = false;
  int compiles = 0, loads = 0;
};

void check_step(Server& server, std::string_view step, std::array<float, 2> expected) {
  const std::array<float, 2> values{-2, 3};
  const Tensor input = server.upload(std::as_bytes(std::span(values)), View::parse("f32:w:2"));
  const Bytes result = server.download(server.run(Pipeline().then(step), input)).bytes;
  CHECK(std::ranges::equal(result, std::as_bytes(std::span(expected))));
}

void check_relu(Server&& server) { check_step(server, "relu", {0, 3}); }

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.push_back(entry.path());
  }
  return paths;
}

fs::path only_file_in(const fs::path& folder) {
  const std::vector<fs::path> paths = files_in(folder);
  REQUIRE(paths.size() == 1);
  return paths[0];
}

TEST_CASE("a later server compiles nothing and writes nothing") {
  const TemporaryFolder folder;
  CachingDriver driver;
  check_relu(driver.server(folder.path / "not/yet/made"));
  CHECK(driver.compiles == 1);
  const fs::path file = only_file_in(folder.path);
  fs::create_hard_link(file, folder.path / "link");  // A file that is replaced loses it.

  check_relu(driver.server(folder.path / "not/yet/made"));
  CHECK(driver.compiles == 0);
  CHECK(fs::hard_link_count(file) == 2);
}

TEST_CASE("the real driver takes back what it gave") {
  const TemporaryFolder folder;
  const ServerOptions options{.device = device_name(), .cache_folder = folder.path};
  for (int run = 0; run < 3; ++run) check_relu(Server(options));
  if (Server(options).profile().type != "software") CHECK(files_in(folder.path).size() == 1);
}

TEST_CASE("a damaged file never reaches the driver, and is replaced") {
  const TemporaryFolder folder;
  CachingDriver driver;
  check_relu(driver.server(folder.path));
  const Bytes sound = files::read_bytes(only_file_in(folder.path), 1000);
  Bytes flipped = sound;
  flipped.back() ^= std::byte{16};
  for (const auto damaged :
       {std::span(sound).first(0), std::span(sound).first(sound.size() / 2), std::span<const std::byte>(flipped)}) {
    files::write_bytes(only_file_in(folder.path), {damaged});
    check_relu(driver.server(folder.path));
    CHECK(driver.loads == 0);
    CHECK(driver.compiles == 1);
    CHECK(files::read_bytes(only_file_in(folder.path), 1000) == sound);
  }
}

TEST_CASE("another device's file is left alone, and discarded if it takes this device's name") {
  const TemporaryFolder folder;
  CachingDriver driver;
  check_relu(driver.server(folder.path));
  const fs::path mine = only_file_in(folder.path);

  driver.identity = 2;
  check_relu(driver.server(folder.path));
  CHECK(driver.loads == 0);
  const std::vector<fs::path> both = files_in(folder.path);
  REQUIRE(both.size() == 2);

  fs::rename(both[both[0] == mine ? 1 : 0], mine);
  driver.identity = 1;
  check_relu(driver.server(folder.path));
  CHECK(driver.loads == 0);
  CHECK(driver.compiles == 1);
  CHECK(only_file_in(folder.path) == mine);
}

TEST_CASE("servers that overlap keep each other's pipelines, and a later one loads only those that it uses") {
  const TemporaryFolder folder;
  CachingDriver driver;
  {
    Server first = driver.server(folder.path);
    Server second = driver.server(folder.path);
    check_step(first, "abs", {2, 3});
    check_step(second, "square", {4, 9});
  }
  CHECK(files_in(folder.path).size() == 2);

  Server third = driver.server(folder.path);
  check_step(third, "abs", {2, 3});
  CHECK(driver.loads == 1);
  check_step(third, "square", {4, 9});
  CHECK(driver.compiles == 0);
}

TEST_CASE("a server saves each pipeline at once, without waiting to be destroyed") {
  const TemporaryFolder folder;
  CachingDriver driver;
  Server server = driver.server(folder.path);
  check_step(server, "abs", {2, 3});
  check_step(server, "square", {4, 9});
  CHECK(files_in(folder.path).size() == 2);
}

TEST_CASE("no folder, one that cannot be made, and data that the driver refuses only cost time") {
  const TemporaryFolder folder;
  CachingDriver driver;
  check_relu(driver.server({}));
  CHECK(driver.caches.empty());

  check_relu(driver.server(folder.path));
  check_relu(driver.server(only_file_in(folder.path) / "below a file"));
  CHECK(driver.compiles == 1);

  driver.refuses_data = true;
  check_relu(driver.server(folder.path));
  CHECK(driver.loads == 1);
  CHECK(driver.compiles == 1);
}

TEST_CASE("a cache file with any bit flipped, of any other length or with another key has no payload") {
  const Bytes payload(21, std::byte{7});
  const vulkan::CacheHeader header = vulkan::cache_header(5, payload);
  Bytes file(sizeof header + payload.size(), payload[0]);
  std::memcpy(file.data(), header.data(), sizeof header);
  CHECK(std::ranges::equal(vulkan::cache_payload(5, file).value(), payload));
  CHECK(!vulkan::cache_payload(6, file));
  for (std::size_t bit = 0; bit < file.size() * 8; ++bit) {
    Bytes flipped = file;
    flipped[bit / 8] ^= std::byte{1} << (bit % 8);
    CHECK(!vulkan::cache_payload(5, flipped));
    CHECK(!vulkan::cache_payload(5, std::span(file).first(bit / 8)));
  }
  file.push_back({});
  CHECK(!vulkan::cache_payload(5, file));
}

TEST_CASE("the folder is bounded, and only the cache's own files go") {
  const TemporaryFolder folder;
  const vulkan::CacheLimits limits{.payload = 100, .folder = 300};
  CacheFiles stored(folder.path, "device", limits);
  const auto age = [&] {
    for (const fs::path& file : files_in(folder.path)) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    }
  };
  const auto has = [&](const char* name) { return !stored.read(name).empty(); };
  files::write_bytes(folder.path / "notes", {Bytes(1000)});
  files::write_bytes(folder.path / ".kerncat-of-a-killed-process.tmp", {Bytes(100)});
  for (const char* name : {"used", "unused"}) {
    age();
    stored.write(name, Bytes(100));
  }
  age();
  CHECK(has("used"));
  age();
  stored.write("new", Bytes(100));
  stored.write("too large", Bytes(101));
  CHECK(std::array{has("used"), has("unused"), has("new"), has("too large")} == std::array{true, false, true, false});
  CHECK(files_in(folder.path).size() == 3);
  CHECK(fs::exists(folder.path / "notes"));
}

TEST_CASE("a reader among writers that race gets one whole payload") {
  const TemporaryFolder folder;
  std::vector<std::jthread> threads;
  for (int writer = 1; writer <= 4; ++writer) {
    threads.emplace_back([&, writer] {
      CacheFiles stored(folder.path, "device");
      for (int round = 0; round < 50; ++round) {
        stored.write("pipeline", Bytes(writer * 1000U, static_cast<std::byte>(writer)));
        const Bytes got = stored.read("pipeline");
        CHECK((!got.empty() && got == Bytes(std::to_integer<std::size_t>(got[0]) * 1000, got[0])));
      }
    });
  }
  threads.clear();
  CHECK(files_in(folder.path).size() == 1);
}

}  // namespace
}  // namespace kerncat::test
