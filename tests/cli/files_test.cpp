#include <doctest/doctest.h>

#include <random>

#include "files/format.hpp"
#include "files/npy.hpp"
#include "kerncat/error.hpp"
#include "kerncat/internal/disk.hpp"
#include "support/temporary_folder.hpp"
#include "tuning/testbed.hpp"

namespace kerncat::files {
namespace {

namespace fs = std::filesystem;

std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

Bytes npy_file(const std::string& header, std::size_t data_size) {
  const std::string text = std::string(npy_signature) + '\1' + '\0' + static_cast<char>(header.size()) + '\0' + header;
  Bytes file(bytes_of(text).begin(), bytes_of(text).end());
  file.resize(file.size() + data_size);
  return file;
}

/// The message of the error that `work` throws; empty if it throws none.
std::string error_of(auto work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

/// A small file of each format, and its decoder.
void for_each_codec(auto test) {
  const Image image{tuning::random_tensor(View::parse("u8:hwc:9x11x3"), 1)};
  test(encode_png(image), [](const Bytes& file) { return decode_png(file).tensor; });
  test(encode_jpeg(image, 90), [](const Bytes& file) { return decode_jpeg(file).tensor; });
  test(npy_file("{'descr': '<u2', 'fortran_order': True, 'shape': (9, 11), }", 198),
       [](const Bytes& file) { return decode_npy(file, {}); });
}

TEST_CASE("a file cut at any length is an error") {
  for_each_codec([](Bytes file, auto decode) {
    CHECK(decode(file).view.extent(Axis::x) == 11);
    while (!file.empty()) {
      file.pop_back();
      CHECK_THROWS_AS(decode(file), Error);
    }
  });
}

TEST_CASE("a damaged file is an error, or a view inside its bytes") {
  std::mt19937 random(1);
  for_each_codec([&](const Bytes& sound, auto decode) {
    int refused = 0;
    for (int round = 0; round < 1000; ++round) {
      Bytes file = sound;
      file[random() % file.size()] = static_cast<std::byte>(random());
      const std::string error = error_of([&] {
        const HostTensor tensor = decode(file);
        CHECK(tensor.view.bytes() == ByteRange{0, std::ssize(tensor.bytes)});
      });
      refused += error.empty() ? 0 : 1;
    }
    CHECK(refused > 0);
  });
}

TEST_CASE("a .npy header may be written as any Python would") {
  const auto view = [](const std::string& header) { return decode_npy(npy_file(header, 24), {}).view.text(); };
  CHECK(view(R"({"shape":(2L,3L),"descr":"=f4","fortran_order":False})") == "f32:hw:2x3");
  CHECK(view("{ 'descr' : 'u1' , 'fortran_order' : False , 'shape' : ( 24 , ) , }  \n") == "u8:w:24");
}

TEST_CASE("a bad .npy header is refused by its cause") {
  const std::string start = "{'descr': '<f4', 'fortran_order': False";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"}", "expected shape"},
      {", 'descr': '<f4'}", "once each"},
      {", 'shape': (2, -3)}", "expected an extent"},
      {", 'shape': (2 3)}", "expected ')'"},
      {", 'shape': (2, 0)}", "empty"},
      {", 'shape': ()}", "1 to 5 axes"},
      {", 'shape': (1, 1, 1, 1, 1, 1, 1)}", "more than 6 axes"},
      {", 'shape': (1000000, 1000000)}", "truncated"},
      {", 'shape': (4294967296, 4294967296)}", "truncated"},
  };
  for (const auto& [rest, cause] : cases) {
    const std::string error = error_of([&] { return decode_npy(npy_file(start + rest, 24), {}); });
    CHECK_MESSAGE(error.find(cause) != std::string::npos, error);
  }
}

TEST_CASE("a replaced file keeps its link and its permissions") {
  const test::TemporaryFolder folder;
  const fs::path file = folder.path / "file";
  const fs::path link = folder.path / "link";
  write_bytes(file, {bytes_of("old")});
  fs::permissions(file, fs::perms::owner_all);
  fs::create_symlink("file", link);
  write_bytes(link, {bytes_of("new"), bytes_of("er")});
  CHECK(fs::is_symlink(link));
  CHECK(fs::status(file).permissions() == fs::perms::owner_all);
  CHECK(read_text(file, 5) == "newer");
  CHECK(error_of([&] { return read_text(file, 4); }).ends_with("the limit of 4 bytes"));
}

TEST_CASE("saving refuses a tensor that is not in the file's form") {
  const test::TemporaryFolder folder;
  const Image planar{tuning::random_tensor(View::parse("u8:chw:3x5x7"), 1)};
  CHECK(error_of([&] { save(folder.path / "a.png", planar); }).ends_with("a dense u8:hwc:5x7x3"));
  CHECK(fs::is_empty(folder.path));
}

}  // namespace
}  // namespace kerncat::files
