// What lies past an image's edges.
#ifndef KERNCAT_BORDER
#define KERNCAT_BORDER

const int REFLECT_101 = 0, REFLECT = 1, REPLICATE = 2, WRAP = 3, CONSTANT = 4;
layout(constant_id = 29) const int BORDER = REPLICATE;

// The index inside [0, size) that stands for `i`, however far out it is. A constant border gives the nearest.
int inside(int i, int size) {
  if (uint(i) < uint(size)) return i;
  if (BORDER == REPLICATE || BORDER == CONSTANT || size == 1) return clamp(i, 0, size - 1);
  if (BORDER == WRAP) return i < 0 ? size - 1 - (-1 - i) % size : i % size;
  uint period = 2u * uint(size) - (BORDER == REFLECT ? 0u : 2u), edge = BORDER == REFLECT ? 1u : 0u;
  uint phase = (i < 0 ? uint(-i) - edge : uint(i)) % period;
  return int(phase < uint(size) ? phase : period - edge - phase);
}

// The same with no division, for an `i` that is less than `size` outside. Further out it gives some index inside.
int inside_near(int i, int size) {
  int edge = BORDER == REFLECT ? 1 : 0;
  if (BORDER == WRAP) i += i < 0 ? size : i >= size ? -size : 0;
  if (BORDER <= REFLECT) i = i < 0 ? -i - edge : i >= size ? size - 2 + edge - (i - size) : i;
  return clamp(i, 0, size - 1);
}

bool is_filled(int i, int size) { return BORDER == CONSTANT && uint(i) >= uint(size); }

// A channel of the constant border. Where colour is weighted by alpha, the border's alpha is `fill` too.
float fill_value(float fill, bool is_alpha) { return ALPHA != 0 && !is_alpha ? fill * fill : fill; }

#endif
