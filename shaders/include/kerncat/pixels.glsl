// For kernels in which a thread owns PIXELS output pixels of CHANNELS channels, and reads its own source pixels.
#ifndef KERNCAT_PIXELS
#define KERNCAT_PIXELS

layout(constant_id = 32) const int PIXELS = 1;
layout(constant_id = 33) const int CHANNELS = 1;

// How many neighbouring source pixels load as one packet; 0 to load element by element.
layout(constant_id = 36) const int PACKED = 0;

const int VALUES = PIXELS * CHANNELS;
const int PLANES = VALUES / RUN;
const int LOADED = STEP_X * CHANNELS;

int channel_of(int c) { return SWIZZLE != 0 ? source_channel(c) : c; }

void load_packed(Address row, int x, int step, out Number values[LOADED]) {
  const int PIXEL_BYTES = SRC_LANES * SRC_SIZE;
  int bytes = PACKED > 1 || SWIZZLE != 0 ? PACKED * PIXEL_BYTES : CHANNELS * SRC_SIZE;
  int alignment = min(SRC_ALIGNMENT, PIXEL_BYTES & -PIXEL_BYTES), group = max(PACKED, 1);
  uvec4 packet;
  [[unroll]] for (int k = 0; k < STEP_X; ++k) {
    Address pixel = advance(row, x, PIXEL_BYTES) + k * PIXEL_BYTES;
    if (k % group == 0) packet = load_source(pixel, step * PIXEL_BYTES, bytes, alignment);
    [[unroll]] for (int c = 0; c < CHANNELS; ++c) {
      values[k * CHANNELS + c] = weighted_number_of(packet, k % group * SRC_LANES + channel_of(c));
    }
  }
}

// From any strides, or from YUV. Where nothing is PACKED, a row may also be narrower than a window.
void load_elements(Address row, Position at, out Number values[LOADED]) {
  [[unroll]] for (int i = 0; i < LOADED; ++i) {
    int channel = channel_of(i % CHANNELS), k = PACKED > 0 ? i / CHANNELS : min(i / CHANNELS, src.width - 1 - at.x);
    int stride = SRC_LANES > 0 ? SRC_LANES * SRC_SIZE : int(src.stride_x);
    Address pixel = advance(row, at.x, stride) + int64_t(k) * stride;
    Address element = pixel + channel * (SRC_BLOCK > 1 ? SRC_SIZE : src.stride_c);
    values[i] = YUV != NOT_YUV ? load_rgb(pixel, Position(at.n, channel, 0, at.y, at.x + k))
                               : number_of(uvec4(load_bits(element)), 0);
  }
  [[unroll]] for (int i = 0; i < LOADED; ++i) {
    int alpha = i - i % CHANNELS + CHANNELS - 1;
    if (PREMULTIPLIES && i != alpha) values[i] = premultiply(values[i], values[alpha]);
  }
}

// STEP_X source pixels from (x + step, y), for the thread whose first output element is `own`. 4 divides `step`.
void load_pixels(Position own, int y, int x, int step, out Number values[LOADED]) {
  Address row = advance(src_address(Position(own.n, own.c, own.z, 0, 0)), y, src_row_stride());
  if (PACKED > 0 && YUV == NOT_YUV) {
    load_packed(row, x, step, values);
  } else {
    load_elements(row, Position(own.n, 0, 0, y, x + step), values);
  }
}

// Ends the last pass, and stores a run to each plane.
void store_pixels(Run run, Number sums[VALUES]) {
  float values[VALUES];
  [[unroll]] for (int v = 0; v < VALUES; ++v) values[v] = end_second_pass(sums[v]);
  [[unroll]] for (int v = 0; v < VALUES; ++v) {
    if (RESTORES && v % CHANNELS != CHANNELS - 1) values[v] = restore(values[v], values[v | CHANNELS - 1]);
  }
  [[unroll]] for (int p = 0; p < PLANES; ++p) {
    float of_plane[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) of_plane[e] = values[e * PLANES + p];
    store_values(in_plane(run, p), of_plane);
  }
}

#endif
