// Where each output element comes from, in the operations that only move data.
#ifndef KERNCAT_MOVES
#define KERNCAT_MOVES

#include "kerncat/operands.glsl"
#include "kerncat/taps.glsl"

layout(push_constant) uniform Push {
  Operands io;
  Taps all_x_taps, all_y_taps, z_taps;  // For NEAREST.
  ivec3 origin;                         // The x, y and z of the result's element that is the output's first.
};

#include "kerncat/kernel.glsl"

Taps x_taps = all_x_taps, y_taps = all_y_taps;

const int COPY = 0, NEAREST = 1, DEPTH_TO_SPACE = 2, SPACE_TO_DEPTH = 3;
layout(constant_id = 32) const int MOVE = COPY;
layout(constant_id = 33) const int BLOCK = 1;

// Order crd, in which a channel's block × block elements lie together; else dcr.
layout(constant_id = 34) const bool CHANNEL_MAJOR = false;

// Channels that move as one: 4 for packed RGBA8.
layout(constant_id = 39) const uint UNIT = 1;

int nearest(Taps taps, int outputs, int o) { return taps.count == 0 ? o : first_tap(taps, outputs, o); }

// Positions in padding, which a post-op fills, come from the nearest edge.
Position source_of(Position at) {
  if (MOVE == NEAREST) {
    return Position(at.n, source_channel(at.c), nearest(z_taps, dst.depth, at.z),
                    nearest(y_taps, dst.height, at.y), nearest(x_taps, dst.width, at.x));
  }

  const uint AREA = BLOCK * BLOCK;
  uvec4 size = uvec4(src.width, src.height, src.depth, src.channels);
  if (MOVE == DEPTH_TO_SPACE) size = uvec4(size.xy * BLOCK, size.z, size.w / AREA);
  if (MOVE == SPACE_TO_DEPTH) size = uvec4(size.xy / BLOCK, size.z, size.w * AREA);
  uvec4 p = uvec4(clamp(ivec4(ivec3(at.x, at.y, at.z) + origin, source_channel(at.c)), ivec4(0), ivec4(size) - 1));

  if (MOVE == DEPTH_TO_SPACE) {
    // A row of padding keeps its place in the block, so that rows a block apart always read the same channels.
    uint cell = (uint(at.y + origin.y) + 0x80000000u / BLOCK * BLOCK) % BLOCK * BLOCK + p.x % BLOCK;
    p = uvec4(p.xy / BLOCK, p.z, CHANNEL_MAJOR ? (p.w / UNIT * AREA + cell) * UNIT + p.w % UNIT : cell * size.w + p.w);
  } else if (MOVE == SPACE_TO_DEPTH) {
    uint cell = CHANNEL_MAJOR ? p.w / UNIT % AREA : p.w / uint(src.channels);
    uint channel = CHANNEL_MAJOR ? p.w / UNIT / AREA * UNIT + p.w % UNIT : p.w % uint(src.channels);
    p = uvec4(p.xy * BLOCK + uvec2(cell % BLOCK, cell / BLOCK), p.z, channel);
  }
  return Position(at.n, int(p.w), int(p.z), int(p.y), int(p.x));
}

#endif
