#include "arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/numpy.hpp"

namespace kerncat::python {
namespace {

constexpr std::pair host_device(nb::device::cpu::value, 0);

/// An array is uploaded with the gaps between its elements, unless they make it this many times as large. NumPy packs
/// a strided array more slowly than the bus moves it.
constexpr std::int64_t most_spread = 4;

/// Keeps an array's memory in place.
struct Pinned : Py_buffer {
  explicit Pinned(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), this, PyBUF_STRIDES) != 0) nb::raise_python_error();
  }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() { PyBuffer_Release(this); }
};

DType dtype_of(nb::handle array) {
  const nb::object dtype = array.attr("dtype");
  if (const auto known = numpy::dtype_of(nb::cast<std::string>(dtype.attr("str")).substr(1))) return *known;
  refuse("the array's dtype is {}: use astype to make it {}", nb::str(dtype).c_str(), numpy::usable_dtypes);
}

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_floating(dtype) ? Code::Float : Code::UInt;
  if (dtype == DType::bf16) code = Code::Bfloat;
  if (dtype == DType::s8 || dtype == DType::s32) code = Code::Int;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(size_of(dtype) * 8), 1};
}

/// A gapless array, which keeps `owner` for as long as anyone has it.
template <class Framework, class Owner>
nb::object array_of(std::unique_ptr<Owner> owner, void* data, const View& view, std::pair<int, int> device) {
  const std::vector<std::int64_t> extents = numpy::shape_of(view);
  const std::vector<std::size_t> shape(extents.begin(), extents.end());
  const nb::capsule capsule(owner.release(), [](void* object) noexcept { delete static_cast<Owner*>(object); });
  return nb::cast(nb::ndarray<Framework>(data, shape.size(), shape.data(), capsule, nullptr, dlpack_dtype(view.dtype),
                                         device.first, device.second));
}

template <class Framework>
nb::object downloaded(Resident& resident) {
  auto host = without_gil([&] { return std::make_unique<HostTensor>(resident.session->download(resident)); });
  HostTensor& contents = *host;
  return array_of<Framework>(std::move(host), contents.bytes.data(), contents.view, host_device);
}

nb::object lent(Resident& resident, std::optional<cuda::Stream> stream, bool copies) {
  auto loan = without_gil([&] {
    Resident* const inputs[] = {&resident};
    const auto source = copies ? resident.session->run({}, inputs, {}, nullptr) : resident.shared_from_this();
    return std::make_unique<Loan>(*source, stream);
  });
  void* const data = reinterpret_cast<void*>(loan->address());
  return array_of<nb::array_api>(std::move(loan), data, resident.tensor.view, dlpack_device(resident));
}

}  // namespace

std::shared_ptr<Resident> upload(Session& session, nb::handle array, const std::optional<std::string>& layout) {
  const DType dtype = dtype_of(array);
  const Pinned memory(array);
  const std::vector<std::int64_t> shape(memory.shape, memory.shape + memory.ndim);
  View view = numpy::view_of(dtype, layout ? Layout::parse(*layout) : numpy::default_layout(shape, "layout="), shape);
  const std::int64_t packed_size = view.bytes().end;

  if (PyBuffer_IsContiguous(&memory, 'C') == 0) {
    const Py_ssize_t* stride = memory.strides;
    for (const Axis axis : view.layout.axes()) view.dims[axis].stride = *stride++;
    view.offset = -view.bytes().begin;
    if (view.layout.block() > 1 || view.bytes().end / most_spread > packed_size) {
      return upload(session, array.attr("copy")(), layout);
    }
  }
  const std::span bytes(static_cast<const std::byte*>(memory.buf) - view.offset,
                        static_cast<std::size_t>(view.bytes().end));
  return without_gil([&] { return session.upload(bytes, view); });
}

nb::object to_numpy(Resident& resident) {
  static_cast<void>(numpy::code_of(resident.tensor.view.dtype));  // Refuses bf16.
  return downloaded<nb::numpy>(resident);
}

std::pair<int, int> dlpack_device(Resident& resident) {
  const CudaBridge* bridge = without_gil([&] { return resident.session->bridge(); });
  return bridge != nullptr ? std::pair(nb::device::cuda::value, bridge->ordinal()) : host_device;
}

nb::object to_dlpack(Resident& resident, std::optional<std::intptr_t> stream, nb::handle max_version,
                     std::optional<std::pair<int, int>> device, std::optional<bool> copy) {
  if (!device) device = dlpack_device(resident);
  const bool is_host = device == host_device;
  if (!is_host && device != dlpack_device(resident)) throw nb::buffer_error("the tensor is not on that device");

  // PyTorch takes no negative strides, so only a gapless tensor is lent as it is.
  const bool must_copy = is_host || !resident.tensor.view.is_dense();
  if (must_copy && copy == false) {
    throw nb::buffer_error(is_host ? "the tensor reaches the host only as a copy" : "the tensor is not gapless");
  }
  // No stream means the legacy default one, and -1 that the borrower orders its own work, which here it cannot.
  const auto ordered = stream == -1 ? std::nullopt : std::optional<cuda::Stream>(stream.value_or(1));
  const nb::object array =
      is_host ? downloaded<nb::array_api>(resident) : lent(resident, ordered, must_copy || copy == true);
  return array.attr("__dlpack__")(nb::arg("max_version") = max_version);
}

}  // namespace kerncat::python
