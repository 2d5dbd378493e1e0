#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "kerncat/internal/text.hpp"
#include "packs.hpp"

namespace kerncat::test {
namespace {

namespace fs = std::filesystem;

/// A new temporary folder that holds the folder `pack`, whose name has a space and an accent.
class Folder {
 public:
  Folder() { fs::create_directories(pack / "sub"); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(root); }

  void write(const fs::path& path, const std::string& bytes) const {
    std::ofstream(pack / path, std::ios::binary) << bytes;
  }

  [[nodiscard]] Message error_with_module(const std::string& path) const {
    write("pack.json", manifest(R"("descriptors": [)" + descriptor("demo/a", R"("module": ")" + path + '"') + "]"));
    return thrown(ErrorCode::invalid_pack, [&] { std::ignore = Pack::load(pack); });
  }

  const fs::path root = fs::temp_directory_path() / ("kerncat-pack-" + std::to_string(std::random_device()()));
  const fs::path pack = root / u8"my p\u00e4ck";
};

Message header_error(const std::string& members, Files others = {}) {
  return manifest_error(R"({"format": 1, "name": "demo", )" + members + "}", std::move(others));
}

TEST_CASE("a folder loads, with includes, comments, a byte-order mark and CRLF") {
  const Folder folder;
  folder.write("pack.json",
               "\xef\xbb\xbf// A pack.\r\n" +
                   manifest(R"("version": "1.2", "license": "MIT", /* more */ "include": ["sub/a.json"])") + "\r\n");
  folder.write("sub/a.json", R"({"descriptors": [)" + descriptor("demo/a", R"("module": "sub/caf\u00e9.spv")") + "]}");
  folder.write(u8"sub/caf\u00e9.spv", module_bytes("plain.spv"));
  const Pack pack = Pack::load(folder.pack);
  CHECK(pack.name() == "demo");
  CHECK(pack.version() == "1.2");
  CHECK(pack.license() == "MIT");
  CHECK(Catalog().with(operations_pack()).with(pack).find_descriptor("demo/a") != nullptr);
}

TEST_CASE("a folder that is no pack") {
  const Folder folder;
  const auto error = [](ErrorCode code, const fs::path& path) {
    return thrown(code, [&] { std::ignore = Pack::load(path); });
  };
  CHECK(error(ErrorCode::io, folder.root / "lost") == "cannot open pack");
  CHECK(error(ErrorCode::invalid_pack, folder.pack) == "cannot read pack.json");
  folder.write("pack.json", "{}");
  CHECK(error(ErrorCode::io, folder.pack / "pack.json") == "give the folder that holds pack.json");
  fs::resize_file(folder.pack / "pack.json", (16 << 20) + 1);
  CHECK(error(ErrorCode::invalid_pack, folder.pack) == "pack.json is larger than 16 MiB");
}

TEST_CASE("paths stay inside the pack") {
  const Folder folder;
  folder.write("../outside.spv", module_bytes("plain.spv"));
  folder.write("inside.spv", module_bytes("plain.spv"));
  for (const char* path : {"../outside.spv", "sub/../../outside.spv", "/inside.spv", R"(sub\\a.spv)", "C:a.spv", ""}) {
    CHECK(folder.error_with_module(path) == "must be a relative path with forward slashes that stays inside the pack");
  }
  CHECK(header_error(R"("include": ["../more.json"])") == "include[0]: '../more.json' must be a relative path");
  CHECK(folder.error_with_module("sub") == "sub is not a file");

  fs::create_symlink("../outside.spv", folder.pack / "out.spv");
  fs::create_directory_symlink("..", folder.pack / "up");
  fs::create_symlink("inside.spv", folder.pack / "in.spv");
  CHECK(folder.error_with_module("out.spv") == "out.spv leads outside the pack");
  CHECK(folder.error_with_module("up/outside.spv") == "leads outside the pack");
  CHECK(folder.error_with_module("in.spv").text == "");
}

TEST_CASE("malformed manifests") {
  CHECK(manifest_error("") == "pack.json: parse error at line 1");
  CHECK(manifest_error("{\n\"format\": 1,\n}") == "pack.json: parse error at line 3");
  CHECK(manifest_error("[]") == "must be an object, got a list");
  CHECK(manifest_error(R"({"name": "demo"})") == "the key 'format' is missing");
  CHECK(manifest_error(R"({"format": 2, "novelty": 1})") == "format: this kerncat reads format 1, got 2");
  CHECK(manifest_error(R"({"format": 1e999})") == "number overflow");
  CHECK(manifest_error(R"({"format": 1, "name": "a/b"})") == "name: must be a name with no slash");
  CHECK(header_error(R"("descriptor": [])") == "pack demo: pack.json: unknown key 'descriptor'");
  CHECK(header_error(R"("templates": {"a": {"grid": 1, "grid": 2}})") == "templates.a: the key 'grid' is repeated");
  CHECK(header_error(R"("include": ["lost.json"])") == "include[0]: cannot read lost.json");
  CHECK(header_error(R"("include": ["a.json", "a.json"])", {{"a.json", "{}"}}) == "'a.json' is repeated");
  CHECK(header_error(R"("include": ["a.json", "./a.json"])", {{"a.json", "{}"}}) == "'a.json' is repeated");
  CHECK(header_error(R"("include": ["a.json"])", {{"a.json", R"({"include": []})"}}) ==
        "pack demo: a.json: unknown key 'include'");
}

TEST_CASE("ids are distinct and start with the pack's name") {
  const auto error = [](const std::vector<std::string>& descriptors) {
    return thrown(ErrorCode::invalid_pack, [&] { std::ignore = pack_of(descriptors); });
  };
  CHECK(error({descriptor("core/a")}) == "id: must be 'demo/' and then a name, got 'core/a'");
  CHECK(error({descriptor("demo/")}) == "must be 'demo/' and then a name");
  CHECK(error({"{}"}) == "the key 'id' is missing");
  CHECK(error({descriptor("demo/a"), descriptor("demo/a")}) == "descriptors[1].id: the pack already has a descriptor");
}

TEST_CASE("control characters are refused, and escaped in the message") {
  CHECK(header_error(R"("version": "a\u001b[2J")") == R"('a\x1b[2J' holds a control character)");
  CHECK(header_error(R"("\u009b": 1)") == R"('\x9b' holds a control character)");
  CHECK(header_error("\"version\": \x7f") == R"(\x7f)");
  CHECK(header_error(R"("version": "\u00e9\u00a0")").text == "");
}

TEST_CASE("a message escapes each byte that is not UTF-8, and cuts no character in two") {
  CHECK(printable("\u00e9\u20ac\U0001f408") == "\u00e9\u20ac\U0001f408");
  CHECK(printable("\x9b\xe9t\xe2\x82") == R"(\x9b\xe9t\xe2\x82)");
  CHECK(printable("\xc0\x9b\xe0\x80\x9b\xed\xa0\x80\xf4\x90\x80\x80") ==
        R"(\xc0\x9b\xe0\x80\x9b\xed\xa0\x80\xf4\x90\x80\x80)");
  CHECK(printable("a\u20acb", 2) == "a\u20ac...");
  CHECK(header_error("\"version\": \"\x9b\"") == R"(ill-formed UTF-8 byte; last read: '"\x9b')");
  for (const char* view : {"\x1b", "\x1b:w:1", "u8:\x1b:1"}) {
    CHECK(thrown(ErrorCode::invalid_argument, [&] { std::ignore = View::parse(view); }) == R"('\x1b')");
  }
}

TEST_CASE("broken UTF-16 and other wide encodings are refused") {
  using namespace std::string_literals;
  CHECK(manifest_error("\xff\xfe{\0}"s) == "is neither UTF-8 nor UTF-16");
  CHECK(manifest_error("\xff\xfe\0\0{\0\0\0}\0\0\0"s) == "is neither UTF-8 nor UTF-16");
  CHECK(manifest_error("\"\0\0\xd8\"\0"s) == "is not valid UTF-16");
}

TEST_CASE("limits on JSON") {
  CHECK(manifest_error(repeated("[", 100'000)) == "JSON may nest at most 32 deep");
  CHECK(manifest_error(std::string((16 << 20) + 1, ' ')) == "larger than 16 MiB");
  CHECK(manifest_error('"' + std::string(100'000, 'a')).text.size() < 400);
  std::string keys;
  for (int i = 0; i < 1024; ++i) keys += '"' + std::to_string(i) + "\": {}, ";
  CHECK(header_error(R"("templates": {)" + keys + R"("last": {}})") == "at most 1024 keys");
}

TEST_CASE("templates cannot blow a small pack up without bound") {
  const auto error = [](int count, std::size_t bytes, const std::string& more = "") {
    std::string list;
    for (int i = 0; i < count; ++i)
      list += R"({"id": "demo/)" + std::to_string(i) + R"(", "extends": ["base", "long"]},)";
    list.pop_back();
    return manifest_error(
        manifest(R"("include": ["a.json"], "descriptors": [)" + list + "]"),
        {{"a.json", R"({"templates": {"long": {"summary": ")" + std::string(bytes, 'a') + '"' + more + "}}}"}});
  };
  CHECK(error(1, 250 << 10).text == "");
  CHECK(error(1, 256 << 10) == "descriptors[0]: with templates applied, it is larger than 256 KiB");
  CHECK(error(1025, 128 << 10) == "with templates applied, the pack's descriptors pass 128 MiB");
  CHECK(error(342, 128 << 10, R"(, "then": [{}, {}])") == "the pack's descriptors pass 128 MiB");
}

TEST_CASE("limits on operations") {
  std::string list = R"("operations": [{"name": "first"})";
  for (int i = 1; i < 1024; ++i) list += R"(, {"name": "op)" + std::to_string(i) + "\"}";
  CHECK(header_error(list + "]").text == "");
  CHECK(header_error(list + R"(, {"name": "last"}])") == "operations: one file may define at most 1024 operations");
  CHECK(header_error(R"("operations": [{"name": "a", "summary": ")" + std::string(64 << 10, 'a') + "\"}]") ==
        "operations[0]: is larger than 64 KiB");
}

}  // namespace
}  // namespace kerncat::test
