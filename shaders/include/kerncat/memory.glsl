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

layout(buffer_reference, buffer_reference_align = 1) buffer Bytes1 { uint8_t bits; };
layout(buffer_reference, buffer_reference_align = 2) buffer Bytes2 { uint16_t bits; };
layout(buffer_reference, buffer_reference_align = 4) buffer Bytes4 { uint bits; };
layout(buffer_reference, buffer_reference_align = 8) buffer Bytes8 { uvec2 bits; };
layout(buffer_reference, buffer_reference_align = 16) buffer Bytes16 { uvec4 bits; };

// Tables never change during a launch, so their loads may move across stores.
layout(buffer_reference, buffer_reference_align = 4) readonly restrict buffer Table4 { uint bits; };
layout(buffer_reference, buffer_reference_align = 8) readonly restrict buffer Table8 { uvec2 bits; };
layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer Table16 { uvec4 bits; };

#define AT(Type, address) Type(uint64_t(address)).bits

Address advance(Address address, int count, int stride) { return address + int64_t(count) * int64_t(stride); }

uint element_of(uvec4 packet, int size, int i) {
  return bitfieldExtract(packet[i * size / 4], i * size % 4 * 8, size * 8);
}

void set_element(inout uvec4 packet, int size, int i, uint bits) {
  int word = i * size / 4, at = i * size % 4 * 8;
  packet[word] = at == 0 ? bits : bitfieldInsert(packet[word], bits, at, size * 8);
}

// The 32 bits that start `shift` bits into the pair.
uint funnel(uint low, uint high, uint shift) { return uint(packUint2x32(uvec2(low, high)) >> shift); }

uint load_byte(Address address) { return uint(AT(Bytes1, address)); }

uint load_element(Address address, int size, int alignment) {
  if (size == 1) return load_byte(address);
  if (alignment >= size) return size == 2 ? uint(AT(Bytes2, address)) : AT(Bytes4, address);
  uint low = load_byte(address) | load_byte(address + 1) << 8;
  return size == 2 ? low : low | load_byte(address + 2) << 16 | load_byte(address + 3) << 24;
}

void store_element(Address address, int size, int alignment, uint bits) {
  if (size == 4 && alignment >= 4) {
    AT(Bytes4, address) = bits;
  } else if (size == 2 && alignment >= 2) {
    AT(Bytes2, address) = uint16_t(bits);
  } else {
    [[unroll]] for (int i = 0; i < size; ++i) AT(Bytes1, address + i) = uint8_t(bits >> 8 * i);
  }
}

// How many bytes past its end load_packet() may read.
int overread(int bytes, int alignment) { return bytes >= 4 && alignment < 4 ? 4 : 0; }

uvec4 load_packet(Address address, int bytes, int alignment) {
  if (bytes < 4) return uvec4(load_element(address, bytes, alignment), 0, 0, 0);
  if (bytes == 16 && alignment >= 16) return AT(Bytes16, address);
  if (bytes == 8 && alignment >= 8) return uvec4(AT(Bytes8, address), 0, 0);

  // Whole words; where the packet straddles them, one more, and a shift.
  uint skew = alignment >= 4 ? 0u : uint(address) & 3u;
  Address word = address - int64_t(skew);
  uvec4 packet = uvec4(AT(Bytes4, word), 0, 0, 0);
  if (bytes >= 8) packet.y = AT(Bytes4, word + 4);
  if (bytes == 16) packet.zw = uvec2(AT(Bytes4, word + 8), AT(Bytes4, word + 12));
  if (alignment >= 4) return packet;
  uvec4 next = uvec4(packet.yzw, 0);
  next[bytes / 4 - 1] = AT(Bytes4, word + bytes);
  [[unroll]] for (int i = 0; i < 4; ++i) packet[i] = funnel(packet[i], next[i], 8u * skew);
  return packet;
}

// A packet of `count` elements at the end of a row, of which only `left` exist. The others repeat the last.
uvec4 load_packet_tail(Address address, int size, int alignment, int count, int left) {
  uvec4 packet = uvec4(0);
  [[unroll]] for (int i = 0; i < count; ++i) {
    set_element(packet, size, i, load_element(address + min(i, left - 1) * size, size, alignment));
  }
  return packet;
}

// Whether a packet of `count` elements can be loaded at once, with `left` elements to the end of its row.
bool is_whole(int size, int alignment, int count, int left) {
  return left >= count + overread(count * size, alignment) / size;
}

uvec4 load_packet_or_tail(Address address, int size, int alignment, int count, int left) {
  if (is_whole(size, alignment, count, left)) return load_packet(address, count * size, alignment);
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
