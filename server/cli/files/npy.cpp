// The format is described in NumPy's numpy.lib.format.
#include "files/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"
#include "kerncat/internal/numpy.hpp"
#include "kerncat/internal/text.hpp"

namespace kerncat::files {
namespace {

using Shape = std::vector<std::int64_t>;

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = std::endian::native == std::endian::little ? '>' : '<';

[[noreturn]] void refuse_dtype(std::string_view name) {
  fail(ErrorCode::invalid_file, "its dtype is {}; save it as {}", name, numpy::usable_dtypes);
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
    const std::optional<DType> dtype = numpy::dtype_of(code);
    if (!dtype) refuse_dtype(numpy_name(code));
    header_.dtype = *dtype;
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

View view_of(const Header& header, Layout layout) {
  View view = numpy::view_of(header.dtype, layout, header.shape);
  if (!header.fortran_order) return view;

  if (layout.block() > 1) refuse("a blocked array must be saved in C order, as numpy.ascontiguousarray gives it");
  std::int64_t stride = size_of(header.dtype);
  for (const Axis axis : layout.axes()) {
    view.dims[axis].stride = stride;
    stride *= view.extent(axis);
  }
  return view;
}

}  // namespace

HostTensor decode_npy(Bytes file, const std::optional<Layout>& layout) {
  const Header header = take_header(file);
  const std::int64_t size = data_size(header);
  if (size > std::ssize(file)) {
    fail(ErrorCode::invalid_file, "it is truncated: {} bytes are too few for {} of shape {}", file.size(),
         name_of(header.dtype), fmt::join(header.shape, "x"));
  }
  const View view = view_of(header, layout ? *layout : numpy::default_layout(header.shape, "--layout"));
  file.resize(static_cast<std::size_t>(size));
  if (header.swapped) {
    const int step = size_of(header.dtype);
    for (auto element = file.begin(); element != file.end(); element += step) std::reverse(element, element + step);
  }
  return {std::move(file), view};
}

std::string npy_header(const View& view) {
  const Shape shape = numpy::shape_of(view);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size_of(view.dtype) == 1 ? '|' : native_order, numpy::code_of(view.dtype),
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr std::int64_t preamble = 10;  // The signature, the version and the length.
  const auto length = static_cast<std::size_t>(round_up(preamble + std::ssize(text) + 1, 64) - preamble);
  text.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length & 0xff), static_cast<char>(length >> 8)};
  return std::string(npy_signature) + version_and_length + text + '\n';
}

}  // namespace kerncat::files
