#include <array>

#include "files/npy.hpp"
#include "target.hpp"

namespace kerncat::fuzz {
namespace {

constexpr auto layouts = std::to_array<std::string_view>({"", "nhwc", "nchwc4", "chw"});

Bytes bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

/// The last byte stands for the option --layout.
void check_npy(std::string_view input) {
  const std::string_view name = layouts[input.empty() ? 0 : static_cast<unsigned char>(input.back()) % layouts.size()];
  const std::optional<Layout> layout = name.empty() ? std::nullopt : std::optional(Layout::parse(name));
  const HostTensor array = files::decode_npy(bytes_of(input), layout);
  require(array.view.bytes() == ByteRange{0, std::ssize(array.bytes)}, "the view spans the bytes exactly");
  require(array.view.has_distinct_elements(), "no two elements share bytes");

  Bytes saved = bytes_of(files::npy_header(array.view));
  saved.insert(saved.end(), array.bytes.begin(), array.bytes.end());
  const HostTensor again = files::decode_npy(saved, array.view.layout);
  require(again.view.text() == array.view.text() && again.bytes == array.bytes, "a saved array reads back");
}

Texts npy_seeds() {
  const std::string data = std::string(128, '\xa5') + std::string(128, '\3');
  Texts texts;
  for (const auto& [view, layout] : {std::pair("u8:w:7", 0), std::pair("f16:hwc:5x3x2", 0), std::pair("u32:hw:2x3", 0),
                                     std::pair("f32:nhwc:1x2x3x3", 1), std::pair("s8:nchwc4:1x8x2x3", 2)}) {
    texts.push_back(files::npy_header(View::parse(view)) + data + static_cast<char>(layout));
  }
  std::string header = R"({"shape": (2L, 3, 5), "fortran_order": True, "descr": ">u2"})";
  header.resize(100, ' ');
  texts.push_back(std::string(files::npy_signature) + std::string{2, 0, 100, 0, 0, 0} + header + data);
  return texts;
}

}  // namespace

const Target npy_target{"npy", npy_seeds, check_npy};

}  // namespace kerncat::fuzz
