#include "kerncat/yuv.hpp"

#include <cstdlib>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/integer.hpp"

namespace kerncat {
namespace {

/// Keeps the arithmetic on offsets far from overflow.
constexpr std::int64_t max_pitch = std::int64_t{1} << 31;
constexpr std::int64_t max_offset = std::int64_t{1} << 61;

View view_of(const YuvFrame& frame, std::size_t index) {
  const auto [offset, pitch, frame_stride] = frame.planes.at(index);
  const std::int64_t cell = index == 0 ? 1 : 2;
  const std::int64_t channels = frame.format == YuvFormat::i420 ? 1 : cell;
  View view = View::dense(frame.format == YuvFormat::p010 ? DType::u16 : DType::u8, Layout::nhwc,
                          {frame.count, ceil_div(frame.height, cell), ceil_div(frame.width, cell), channels});
  const std::int64_t row_end = (frame.left / cell + view.extent(Axis::x)) * view.stride(Axis::x);
  if (pitch < -max_pitch || pitch > max_pitch || std::abs(pitch) < row_end) {
    refuse("yuv: the pitch of plane {} must be from {} bytes, which its rows take, to 2 GiB, got {}", index, row_end,
           pitch);
  }
  if (offset < 0 || offset > max_offset)
    refuse("yuv: the offset of plane {} must be from 0 to 2^61, got {}", index, offset);
  if (frame.count > 1 && frame_stride == 0)
    refuse("yuv: plane {} of {} frames needs a frame_stride", index, frame.count);
  view.dims[Axis::n].stride = frame_stride;
  view.dims[Axis::y].stride = pitch;
  view.offset = offset + frame.top / cell * pitch + frame.left / cell * view.stride(Axis::x);
  if (frame.count == 1) view.layout = Layout::hwc;
  view.validate(fmt::format("yuv: plane {}", index));
  return view;
}

}  // namespace

std::vector<View> YuvFrame::views() const {
  for (const std::int64_t start : {left, top}) {
    if (start < 0 || start > max_extent || start % 2 != 0) {
      refuse("yuv: left and top must be even, from 0 to {}, got {}; a crop step can start anywhere", max_extent, start);
    }
  }
  std::vector<View> result{view_of(*this, 0), view_of(*this, 1)};
  if (format == YuvFormat::i420) result.push_back(view_of(*this, 2));
  return result;
}

}  // namespace kerncat
