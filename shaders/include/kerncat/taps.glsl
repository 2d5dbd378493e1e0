// One axis of a filter, as kernels/tables.hpp lays it out: `pitch` weights for each output, zero past `count`, and
// then the source index of each output's first tap.
#ifndef KERNCAT_TAPS
#define KERNCAT_TAPS

#include "kerncat/memory.glsl"

struct Taps {
  Address table;
  int count;  // 0 for an axis that is left as it is.
  int pitch;  // 2, or a multiple of 4.
};

int first_tap(Taps taps, int outputs, int o) {
  return int(AT(Table4, taps.table + int64_t(4u * uint(outputs * taps.pitch + o))));
}

// Weights `k` to `k + count` of output `o`, where `count` is 1, 2 or 4 and divides `k` and the pitch.
uvec4 tap_weights(Taps taps, int o, int k, int count) {
  Address address = taps.table + int64_t(4u * uint(o * taps.pitch)) + 4 * k;
  if (count == 4) return AT(Table16, address);
  return count == 2 ? uvec4(AT(Table8, address), 0, 0) : uvec4(AT(Table4, address), 0, 0, 0);
}

#endif
