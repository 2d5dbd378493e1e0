// Reading the source.
#ifndef KERNCAT_LOAD
#define KERNCAT_LOAD

// How many bytes of each word become floats by a permute and a subtraction rather than by a conversion. A conversion
// is one instruction, but runs at an eighth of the rate, so a kernel that does little else is faster with a mix.
layout(constant_id = 13) const int SPLICED_BYTES = 0;

// Four bits for each output channel, whose low two name its source channel; 0 where channels stay as they are.
layout(constant_id = 30) const int SWIZZLE = 0;

// A padding lane of the output reads the last channel.
int source_channel(int c) {
  if (SWIZZLE != 0) return SWIZZLE >> 4 * min(c, 3) & 3;
  return DST_BLOCK > 1 ? min(c, dst.channels - 1) : c;
}

int src_row_length() { return src.width * SRC_LANES; }

// Tuned kernels require that it fits.
int src_row_stride() { return int(src.stride_y); }

Address src_address(Position at) { return src_base + offset_of(src, SRC_BLOCK, SRC_SIZE, at); }

// Whether the source can hold a NaN or an infinity.
const bool SRC_IS_FLOATING = (SRC_FORMAT != 0 ? SRC_FORMAT >> 4 & 15 : SRC_DTYPE) >= F16;

// Kernels read the source through these alone, since it may be an image. They are as in memory.glsl.
uint load_bits(Address address) {
#ifdef IMAGE_OPERANDS
  if (SRC_FORMAT != 0) return floatBitsToUint(load_channel(SRC, address));
#endif
  return load_element(address, SRC_SIZE, SRC_ALIGNMENT);
}

uvec4 load_source(Address address, int offset, int bytes, int alignment) {
#ifdef IMAGE_OPERANDS
  if (SRC_FORMAT != 0) return floatBitsToUint(load_channels(SRC, address + offset, bytes / 4));
#endif
  return load_packet(address, offset, bytes, alignment);
}

uvec4 load_source(Address address, int bytes, int alignment) { return load_source(address, 0, bytes, alignment); }

uvec4 load_source_tail(Address address, int count, int left) {
#ifdef IMAGE_OPERANDS
  if (SRC_FORMAT != 0) {
    uvec4 packet = uvec4(0);
    [[unroll]] for (int e = 0; e < count; ++e) packet[e] = load_bits(address + 4 * min(e, left - 1));
    return packet;
  }
#endif
  return load_packet_tail(address, SRC_SIZE, SRC_ALIGNMENT, count, left);
}

const int MOST_LOADS = 8;

// `loads` packets of `count` elements, of which only `left` may exist. One branch serves all, so that they are in
// flight together.
void load_sources(Address addresses[MOST_LOADS], int loads, int count, int left, out uvec4 packets[MOST_LOADS]) {
  if (SRC_LANES % count == 0 || left >= count) {
    [[unroll]] for (int i = 0; i < loads; ++i) packets[i] = load_source(addresses[i], count * SRC_SIZE, SRC_ALIGNMENT);
  } else {
    [[unroll]] for (int i = 0; i < loads; ++i) packets[i] = load_source_tail(addresses[i], count, left);
  }
}

// Element `i` of a packet of source elements.
float value_of(uvec4 packet, int i) {
  uint bits = element_of(packet, SRC_SIZE, i);
  if (SRC_DTYPE == F16) return unpackHalf2x16(packet[i / 2])[i % 2];
  if (SRC_DTYPE != U8 || i % 4 >= SPLICED_BYTES) return decode(bits, SRC_DTYPE);
  precise float value = uintBitsToFloat(bits | 0x4b000000u) - 8388608.0;
  return value;
}

#endif
