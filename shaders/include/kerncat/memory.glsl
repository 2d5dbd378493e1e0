// Loads and stores by device address. A packet is 1, 2, 4, 8 or 16 consecutive bytes in the low end of a uvec4.
// Sizes and alignments are always specialization constants, so only one branch of each function survives.
#ifndef KERNCAT_MEMORY
#define KERNCAT_MEMORY

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

#include "kerncat/dtype.glsl"

// Signed, so that negative strides add as they are.
#define Address int64_t

layout(buffer_reference, buffer_reference_align = 1) buffer Bytes1 { int8_t bits; };
layout(buffer_reference, buffer_reference_align = 2) buffer Bytes2 { uint16_t bits; };
layout(buffer_reference, buffer_reference_align = 4) buffer Bytes4 { uint bits; };
layout(buffer_reference, buffer_reference_align = 8) buffer Bytes8 { uvec2 bits; };
layout(buffer_reference, buffer_reference_align = 16) buffer Bytes16 { uvec4 bits; };

// Tables never change during a launch, so their loads may move across stores.
layout(buffer_reference, buffer_reference_align = 4) readonly restrict buffer Table4 { uint bits; };
layout(buffer_reference, buffer_reference_align = 8) readonly restrict buffer Table8 { uvec2 bits; };
layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer Table16 { uvec4 bits; };

#define AT(Type, address) Type(uint64_t(address)).bits

// Spelt as a widening multiply, which a product of two int64_t does not reliably become.
Address advance(Address address, int count, int stride) {
  int high, low;
  imulExtended(count, stride, high, low);
  return address + packInt2x32(ivec2(low, high));
}

uint element_of(uvec4 packet, int size, int i) {
  return bitfieldExtract(packet[i * size / 4], i * size % 4 * 8, size * 8);
}

void set_element(inout uvec4 packet, int size, int i, uint bits) {
  int word = i * size / 4, at = i * size % 4 * 8;
  packet[word] = at == 0 ? bits : bitfieldInsert(packet[word], bits, at, size * 8);
}

// The 32 bits that start `shift` bits into the pair.
uint funnel(uint low, uint high, uint shift) { return uint(packUint2x32(uvec2(low, high)) >> shift); }

// Bits above the element's size are unspecified: masking them here would make a thread wait for each load.
uint load_element(Address address, int size, int alignment) {
  if (size == 4 && alignment >= 4) return AT(Bytes4, address);
  if (size == 2 && alignment >= 2) return uint(AT(Bytes2, address));
  uvec4 packet = uvec4(0);
  [[unroll]] for (int i = 0; i < size; ++i) set_element(packet, 1, i, uint(int(AT(Bytes1, address + i))));
  return packet.x;
}

void store_element(Address address, int size, int alignment, uint bits) {
  if (size == 4 && alignment >= 4) {
    AT(Bytes4, address) = bits;
  } else if (size == 2 && alignment >= 2) {
    AT(Bytes2, address) = uint16_t(bits);
  } else {
    [[unroll]] for (int i = 0; i < size; ++i) AT(Bytes1, address + i) = int8_t(int(bits >> 8 * i));
  }
}

// Up to 16 bytes from `offset` past an address. Both are multiples of `alignment`, and the offset of 4 too, so that
// what depends on the address alone is worked out once for a loop. Where the alignment is under 4, it reads the whole
// words that hold the bytes; a buffer is a whole number of words.
uvec4 load_packet(Address address, int offset, int bytes, int alignment) {
  if (bytes <= 2) return uvec4(load_element(address + offset, bytes, alignment), 0, 0, 0);
  if (bytes == 16 && alignment >= 16) return AT(Bytes16, address + offset);
  if (bytes == 8 && alignment >= 8) return uvec4(AT(Bytes8, address + offset), 0, 0);

  uint skew = alignment >= 4 ? 0u : uint(address) & 3u;
  Address start = (alignment >= 4 ? address : address & ~3l) + offset;
  int count = (bytes + 3) / 4, always = bytes - 4 * (count - 1);  // Bytes of the last word that is always needed.
  uint words[5] = {0u, 0u, 0u, 0u, 0u};
  [[unroll]] for (int i = 0; i < count; ++i) words[i] = AT(Bytes4, start + 4 * i);
  if (alignment < 4 && skew + always > 4) words[count] = AT(Bytes4, start + 4 * count);
  uvec4 packet;
  [[unroll]] for (int i = 0; i < 4; ++i) packet[i] = funnel(words[i], words[i + 1], 8u * skew);
  return packet;
}

uvec4 load_packet(Address address, int bytes, int alignment) { return load_packet(address, 0, bytes, alignment); }

// A packet of `count` elements at the end of a row, of which only `left` exist: at least one. The others are arbitrary.
// It rereads the last word that exists, since a branch around each load would make them wait for one another.
uvec4 load_packet_tail(Address address, int size, int alignment, int count, int left) {
  bool is_skewed = alignment < 4 || count * size % 4 != 0;
  uint skew = is_skewed ? uint(address) & 3u : 0u, last = skew + uint(left * size) - 1u & ~3u;
  uint words[5] = {0u, 0u, 0u, 0u, 0u};
  [[unroll]] for (int i = 0; i < (count * size + 3) / 4 + int(is_skewed); ++i) {
    words[i] = AT(Bytes4, (is_skewed ? address & ~3l : address) + int64_t(min(uint(4 * i), last)));
  }
  uvec4 packet;
  [[unroll]] for (int i = 0; i < 4; ++i) packet[i] = funnel(words[i], words[i + 1], 8u * skew);
  return packet;
}

uvec4 load_packet_or_tail(Address address, int size, int alignment, int count, int left) {
  if (left >= count) return load_packet(address, count * size, alignment);
  return load_packet_tail(address, size, alignment, count, left);
}

// To an address that is a multiple of `bytes`.
void store_packet(Address address, int bytes, uvec4 packet) {
  if (bytes == 16) {
    AT(Bytes16, address) = packet;
  } else if (bytes == 8) {
    AT(Bytes8, address) = packet.xy;
  } else {
    store_element(address, bytes, bytes, packet.x);
  }
}

#endif
