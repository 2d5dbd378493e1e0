// What lies past an image's edges.
#ifndef KERNCAT_BORDER
#define KERNCAT_BORDER

const int REFLECT_101 = 0, REFLECT = 1, REPLICATE = 2, WRAP = 3, CONSTANT = 4;
layout(constant_id = 29) const int BORDER = REPLICATE;

// How many pixels a mirror at an edge shows twice.
const int DOUBLED = BORDER == REFLECT ? 1 : 0;

// The index inside [0, size) that stands for `i`, however far out it is. A constant border gives the nearest.
int inside(int i, int size) {
  if (BORDER == REPLICATE || BORDER == CONSTANT) return clamp(i, 0, size - 1);
  if (BORDER == WRAP) {
    int phase = int(uint(max(i, ~i)) % uint(size));
    return i < 0 ? size - 1 - phase : phase;
  }
  uint period = max(2u * uint(size - 1 + DOUBLED), 1u), phase = uint(max(i, -i - DOUBLED)) % period;
  return int(min(phase, period - DOUBLED - phase));
}

// One turn of a mirror or a wrap, which brings back an `i` that is less than `size` outside.
int turned_back(int i, int size) {
  if (BORDER == WRAP) return i + (i < 0 ? size : i >= size ? -size : 0);
  if (BORDER > REFLECT) return i;
  i = max(i, -i - DOUBLED);
  return min(i, size - 2 + DOUBLED - (i - size));
}

// As inside() with no division, for such an `i`. Further out it gives some index inside.
int inside_near(int i, int size) { return clamp(turned_back(i, size), 0, size - 1); }

bool is_filled(int i, int size) { return BORDER == CONSTANT && uint(i) >= uint(size); }

// A channel of the constant border. Where colour is weighted by alpha, the border's alpha is `fill` too.
float fill_value(float fill, bool is_alpha) { return ALPHA != 0 && !is_alpha ? fill * fill : fill; }

#endif
