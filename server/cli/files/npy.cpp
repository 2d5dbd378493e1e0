// The format is described in NumPy's numpy.lib.format.
#include "files/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat::files {
namespace {

using Shape = std::vector<std::int64_t>;

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = std::endian::native == std::endian::little ? '>' : '<';

struct TypeCode {
  std::string_view code;
  DType dtype;
};

constexpr std::array<TypeCode, 7> type_codes{{
    {"u1", DType::u8},
    {"i1", DType::s8},
    {"u2", DType::u16},
    {"i4", DType::s32},
    {"f2", DType::f16},
    {"f4", DType::f32},
    {"u4", DType::u32},
}};

[[noreturn]] void refuse_dtype(std::string_view name) {
  fail(ErrorCode::invalid_file,
       "its dtype is {}; save it as uint8, int8, uint16, int32, float16, float32, or uint32 for packed RGBA", name);
}

/// "float64" for "f8".
std::string numpy_name(std::string_view code) {
  if (code == "b1") return "bool";
  int bytes = 0;
  if (code.size() == 2 || code.size() == 3) std::from_chars(code.data() + 1, code.data() + code.size(), bytes);
  for (const std::string_view kind : {"int", "uint", "float", "complex"}) {
    if (bytes > 0 && code.front() == kind.front()) return fmt::format("{}{}", kind, 8 * bytes);
  }
  return code.starts_with('O') ? "object" : fmt::format("'{}'", printable(code, 20));
}

struct Header {
  DType dtype = DType::u8;
  bool swapped = false;
  bool fortran_order = false;
  Shape shape;
};

/// Reads the Python dictionary that heads the file.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    each_until("}", [&] {
      const std::string_view key = quoted();
      if (std::erase(missing, key) == 0) malformed("descr, fortran_order and shape, once each");
      expect(":");
      if (key == "descr") {
        read_dtype();
      } else if (key == "shape") {
        read_shape();
      } else {
        header_.fortran_order = take("True");
        if (!header_.fortran_order) expect("False");
      }
    });
    if (!missing.empty()) malformed(missing.front());
    return header_;
  }

 private:
  [[noreturn]] static void malformed(std::string_view expected) {
    fail(ErrorCode::invalid_file, "its .npy header is malformed: expected {}", expected);
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool take(std::string_view token) {
    skip_spaces();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) malformed(fmt::format("'{}'", token));
  }

  /// Reads items that commas separate, and that one may follow.
  void each_until(std::string_view close, auto read_item) {
    while (!take(close)) {
      read_item();
      if (take(",")) continue;
      expect(close);
      break;
    }
  }

  std::string_view quoted() {
    for (const std::string_view quote : {"'", "\""}) {
      if (!take(quote)) continue;
      const std::string_view text = rest_.substr(0, rest_.find(quote));
      rest_.remove_prefix(text.size());
      expect(quote);
      return text;
    }
    malformed("a quoted string");
  }

  void read_dtype() {
    if (take("[")) refuse_dtype("a structure");
    std::string_view code = quoted();
    header_.swapped = code.starts_with(foreign_order);
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    const auto known = std::ranges::find(type_codes, code, &TypeCode::code);
    if (known == type_codes.end()) refuse_dtype(numpy_name(code));
    header_.dtype = known->dtype;
  }

  void read_shape() {
    expect("(");
    each_until(")", [&] {
      if (header_.shape.size() > all_axes.size()) fail(ErrorCode::invalid_file, "the array has more than 6 axes");
      skip_spaces();
      std::int64_t& extent = header_.shape.emplace_back();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{} || extent < 0) malformed("an extent");
      if (extent == 0) fail(ErrorCode::invalid_file, "the array is empty");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      take("L");  // Python 2 marked long integers.
    });
  }

  std::string_view rest_;
  Header header_;
};

/// Takes the signature, version, length and header off the front of `file`.
Header take_header(Bytes& file) {
  std::string_view rest(reinterpret_cast<const char*>(file.data()), file.size());
  const auto next = [&](std::size_t count) {
    if (count > rest.size()) fail(ErrorCode::invalid_file, "it is truncated within its header");
    const std::string_view part = rest.substr(0, count);
    rest.remove_prefix(count);
    return part;
  };
  if (next(npy_signature.size()) != npy_signature) fail(ErrorCode::invalid_file, "it is not a .npy file");
  const int version = static_cast<unsigned char>(next(2).front());
  if (version < 1 || version > 3) fail(ErrorCode::invalid_file, "its .npy version is {}, not 1, 2 or 3", version);
  std::size_t length = 0;
  for (int shift = 0; shift < (version == 1 ? 16 : 32); shift += 8) {
    length |= std::size_t{static_cast<unsigned char>(next(1).front())} << shift;
  }
  Header header = HeaderParser(next(length)).parse();
  file.erase(file.begin(), file.end() - std::ssize(rest));
  return header;
}

std::int64_t data_size(const Header& header) {
  std::optional<std::int64_t> size = size_of(header.dtype);
  for (const std::int64_t extent : header.shape) size = size ? checked_multiply(*size, extent) : size;
  return size.value_or(std::numeric_limits<std::int64_t>::max());
}

Shape physical_shape(const View& view) {
  const int block = view.layout.block();
  Shape shape;
  for (const Axis axis : view.layout.axes()) shape.push_back(ceil_div(view.extent(axis), axis == Axis::c ? block : 1));
  if (block > 1) shape.push_back(block);
  return shape;
}

View view_of(const Header& header, Layout layout) {
  const auto axes = layout.axes();
  const int block = layout.block();
  const std::size_t rank = axes.size() + (block > 1 ? 1 : 0);
  if (header.shape.size() != rank || (block > 1 && header.shape.back() != block)) {
    refuse("layout {} takes {} extents{}, but the shape is {}", layout.name(), rank,
           block > 1 ? fmt::format(" that end in {}", block) : "", fmt::join(header.shape, "x"));
  }
  Extents extents{{1, 1, 1, 1, 1}};
  for (std::size_t i = 0; i < axes.size(); ++i) extents[axes[i]] = header.shape[i] * (axes[i] == Axis::c ? block : 1);
  View view = View::with_extents(header.dtype, layout, extents);
  if (!header.fortran_order) return view;

  if (block > 1) refuse("a blocked array must be saved in C order, as numpy.ascontiguousarray gives it");
  std::int64_t stride = size_of(header.dtype);
  for (const Axis axis : axes) {
    view.dims[axis].stride = stride;
    stride *= view.extent(axis);
  }
  return view;
}

}  // namespace

Layout default_layout(std::span<const std::int64_t> shape) {
  constexpr std::array by_rank{Layout::w, Layout::hw, Layout::hwc, Layout::nchw, Layout::ncdhw};
  if (shape.empty() || shape.size() > by_rank.size()) {
    refuse("an array has 1 to 5 axes, and one more if its layout is given and blocked; got {}", shape.size());
  }
  const Layout layout = by_rank.at(shape.size() - 1);
  const bool maybe_chw = shape.size() == 3 && shape.front() <= 4 && shape.back() > 4;
  const bool maybe_nhwc = shape.size() == 4 && (shape.back() == 3 || shape.back() == 4);
  if (maybe_chw || maybe_nhwc) {
    refuse("shape {} could be {} or {}, so its layout must be given (--layout)", fmt::join(shape, "x"),
           maybe_chw ? "chw" : "nhwc", layout.name());
  }
  return layout;
}

HostTensor decode_npy(Bytes file, const std::optional<Layout>& layout) {
  const Header header = take_header(file);
  const std::int64_t size = data_size(header);
  if (size > std::ssize(file)) {
    fail(ErrorCode::invalid_file, "it is truncated: {} bytes are too few for {} of shape {}", file.size(),
         name_of(header.dtype), fmt::join(header.shape, "x"));
  }
  const View view = view_of(header, layout ? *layout : default_layout(header.shape));
  file.resize(static_cast<std::size_t>(size));
  if (header.swapped) {
    const int step = size_of(header.dtype);
    for (auto element = file.begin(); element != file.end(); element += step) std::reverse(element, element + step);
  }
  return {std::move(file), view};
}

std::string npy_header(const View& view) {
  const auto type = std::ranges::find(type_codes, view.dtype, &TypeCode::dtype);
  if (type == type_codes.end()) {
    refuse("NumPy has no {}: end the steps with convert:dtype=f32, which keeps every value", name_of(view.dtype));
  }
  const Shape shape = physical_shape(view);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size_of(view.dtype) == 1 ? '|' : native_order, type->code, fmt::join(shape, ", "),
                                 shape.size() == 1 ? "," : "");
  constexpr std::int64_t preamble = 10;  // The signature, the version and the length.
  const auto length = static_cast<std::size_t>(round_up(preamble + std::ssize(text) + 1, 64) - preamble);
  text.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length & 0xff), static_cast<char>(length >> 8)};
  return std::string(npy_signature) + version_and_length + text + '\n';
}

}  // namespace kerncat::files
