// Keeps docs/operations in step with the catalog.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "kerncat/builtin.hpp"

namespace kerncat::test {
namespace {

/// By file name.
std::map<std::string, std::string> operation_pages() {
  std::map<std::string, std::string> pages;
  for (const auto& entry : std::filesystem::directory_iterator(KERNCAT_DOCS "/operations")) {
    std::ifstream file(entry.path());
    pages[entry.path().filename().string()].assign(std::istreambuf_iterator<char>(file), {});
  }
  return pages;
}

bool has(const std::string& page, const std::string& text) { return page.find(text) != std::string::npos; }

/// A step that takes a key of `resize` as it is may leave it to that page.
bool refers_to_resize(const std::string& page, const Parameter& key) {
  const Parameter* shared = builtin_catalog().find_operation("resize")->find_parameter(key.name);
  return shared != nullptr && shared->help == key.help && has(page, "(resize.md");
}

TEST_CASE("the index links every operation page") {
  const auto pages = operation_pages();
  for (const auto& page : pages) {
    CHECK_MESSAGE((page.first == "README.md" || has(pages.at("README.md"), "(" + page.first + ")")), page.first);
  }
}

TEST_CASE("every step is in the index, and the page that it links names every key") {
  const auto pages = operation_pages();
  const std::string& index = pages.at("README.md");
  for (const auto& operation : builtin_catalog().operations()) {
    if (!operation->is_step) continue;
    INFO("step ", operation->name);

    // A row of the index names steps, and ends with the link to their page.
    const std::size_t row = index.find("`" + operation->name + "`");
    REQUIRE(row < index.find("\n## "));
    const std::size_t link = index.find("](", row) + 2;
    const std::string& page = pages.at(index.substr(link, index.find(')', link) - link));

    CHECK((page.starts_with("# " + operation->name) || has(page, "`" + operation->name + "`")));
    for (const Parameter& key : operation->parameters) {
      CHECK_MESSAGE((key.derived || has(page, "`" + key.name + "`") || refers_to_resize(page, key)), key.name);
    }
  }
}

}  // namespace
}  // namespace kerncat::test
