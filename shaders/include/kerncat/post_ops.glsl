// The chain of elementwise operations between a kernel's core and its store. Which operations it has is specialized,
// so a chain costs only its own arithmetic; their numbers are read from a table. kernels/post_ops.hpp writes both.
#ifndef KERNCAT_POST_OPS
#define KERNCAT_POST_OPS

#include "kerncat/activations.glsl"

// The low six bits of a code. From ADD on, an operation has a second operand.
const uint RELU = 0, LEAKY_RELU = 1, ELU = 2, CLIP = 3, LOGISTIC = 4, TANH = 5, GELU = 6, GELU_TANH = 7, SWISH = 8,
           MISH = 9, SOFTPLUS = 10, HARD_SIGMOID = 11, HARD_SWISH = 12, LINEAR = 13, POW = 14, ABS = 15, SQUARE = 16,
           SQRT = 17, EXP = 18, LOG = 19, ROUND = 20, ROUND_HALF_UP = 21, QUANTIZE = 24, /* plus the dtype */
           ADD = 32, SUB = 33, MUL = 34, DIV = 35, MIN = 36, MAX = 37, EQ = 38, NE = 39, LT = 40, LE = 41, GT = 42,
           GE = 43, SUM = 44, PAD = 45, SET_ALPHA = 46;

// The high two bits: where that operand is. Tensors are used in order.
const uint SCALAR = 0, PER_CHANNEL = 1, TENSOR = 2;

layout(constant_id = 15) const int POST_OP_COUNT = 0;

// Four codes in each, from the low byte up.
layout(constant_id = 16) const uint CODES_0 = 0;
layout(constant_id = 17) const uint CODES_1 = 0;
layout(constant_id = 18) const uint CODES_2 = 0;
layout(constant_id = 19) const uint CODES_3 = 0;
layout(constant_id = 20) const uint CODES_4 = 0;
layout(constant_id = 21) const uint CODES_5 = 0;
layout(constant_id = 22) const uint CODES_6 = 0;
layout(constant_id = 23) const uint CODES_7 = 0;

// Mesa unrolls no loop that holds one of unknown length, as loading a tensor does until the chain is unrolled. It then
// runs every case of `apply` for every element. This takes the inner loop away where there is no tensor.
const bool HAS_TENSORS =
    ((CODES_0 | CODES_1 | CODES_2 | CODES_3 | CODES_4 | CODES_5 | CODES_6 | CODES_7) & 0x80808080u) != 0u;

// A byte each, from the low one up: dtype, channel block, alignment, and whether its rows are laid out as the output's.
layout(constant_id = 24) const uint TENSOR_0 = 0x10106;
layout(constant_id = 25) const uint TENSOR_1 = 0x10106;
layout(constant_id = 26) const uint TENSOR_2 = 0x10106;

struct PostOp {
  float a, b, scalar;
  int channel_values;  // Bytes from the start of the table.
  ivec3 low, count;    // The x, y and z that PAD leaves alone.
};

layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer PostOps { PostOp at[]; };

// A bit for each operation that the chain may have, in two words. The others are gone before the chain is unrolled,
// since a compiler gives up on unrolling a long loop.
#define OP_BIT(code, word) (((code) >> 5 & 1u ^ word ^ 1u) << ((code) & 31u))
#define OP_BITS(codes, word) \
  (OP_BIT(codes, word) | OP_BIT(codes >> 8, word) | OP_BIT(codes >> 16, word) | OP_BIT(codes >> 24, word))
const uint LOW_OPS = POST_OP_COUNT > 8 ? ~0u : OP_BITS(CODES_0, 0u) | OP_BITS(CODES_1, 0u);
const uint HIGH_OPS = POST_OP_COUNT > 8 ? ~0u : OP_BITS(CODES_0, 1u) | OP_BITS(CODES_1, 1u);
#define MAY_BE(name, count) (((name < 32u ? LOW_OPS : HIGH_OPS) >> (name & 31u) & (1u << count) - 1u) != 0u)
#define IS(name) (MAY_BE(name, 1) && op == name)

float apply(uint op, float x, float y, float a, float b) {
  if (IS(RELU)) return x > 0.0 ? x : 0.0;
  if (IS(LEAKY_RELU)) return x > 0.0 ? x : a * x;
  if (IS(ELU)) return x > 0.0 ? x : a * exp_minus_one(x);
  if (IS(CLIP)) return clip(x, a, b);
  if (IS(LOGISTIC)) return logistic(x);
  if (IS(TANH)) return a * hyperbolic_tangent(b * x);
  if (IS(GELU)) return gelu(x);
  if (IS(GELU_TANH)) return gelu_tanh(x);
  if (IS(SWISH)) return x * logistic(a * x);
  if (IS(MISH)) return mish(x);
  if (IS(SOFTPLUS)) return softplus(x, a);
  if (IS(HARD_SIGMOID)) return clip(fma(a, x, b), 0.0, 1.0);
  if (IS(HARD_SWISH)) return x * clip((x + 3.0) * (1.0 / 6.0), 0.0, 1.0);
  if (IS(LINEAR)) return fma(a, x, b);
  if (IS(POW)) return power(x, b, a);
  if (IS(ABS)) return abs(x);
  if (IS(SQUARE)) return x * x;
  if (IS(SQRT)) return square_root(x);
  if (IS(EXP)) return exponential(x);
  if (IS(LOG)) return logarithm(x);
  if (IS(ROUND)) return roundEven(x);
  if (IS(ROUND_HALF_UP)) return floor(x + 0.5);
  if (IS(ADD)) return x + y;
  if (IS(SUB)) return x - y;
  if (IS(MUL)) return x * y;
  if (IS(DIV)) return quotient(x, y);
  if (IS(MIN)) return y < x ? y : x;
  if (IS(MAX)) return y > x ? y : x;
  if (IS(EQ)) return float(x == y);
  if (IS(NE)) return float(x != y);
  if (IS(LT)) return float(x < y);
  if (IS(LE)) return float(x <= y);
  if (IS(GT)) return float(x > y);
  if (IS(GE)) return float(x >= y);
  if (IS(SUM)) return fma(a, y - b, x);
  return MAY_BE(QUANTIZE, 8) ? quantize(x, int(op - QUANTIZE)) : x;
}

// Element `e` of a run, moved back inside the output where the run's tail or a padding lane is not.
Position clamped_position(Position row, int start, int left, int e) {
  Position at = position_in(row, start + min(e, left - 1));
  if (DST_BLOCK > 1) at.c = min(at.c, dst.channels - 1);
  return at;
}

void load_post_operand(int slot, Position row, int start, int left, out float values[RUN]) {
  uint traits = uvec3(TENSOR_0, TENSOR_1, TENSOR_2)[slot];
  int dtype = int(traits & 255u), size = SIZE_OF(dtype), block = int(traits >> 8 & 255u);
  int alignment = int(traits >> 16 & 255u);
  View view = io.parameters.post_operands[slot];
#ifdef IMAGE_OPERANDS
  if (format_of(POST_OPERAND + slot) != 0) {
    int image = POST_OPERAND + slot;
    int group = traits >> 24 != 0u && DST_LANES == channels_of(image) && RUN % DST_LANES == 0 ? DST_LANES : 1;
    vec4 loaded;
    [[unroll]] for (int e = 0; e < RUN; ++e) {
      Address address = io.post_operands[slot] + offset_of(view, 1, 4, clamped_position(row, start, left, e));
      if (e % group == 0) loaded = load_channels(image, address, group);
      values[e] = loaded[e % group];
    }
    return;
  }
#endif
  if (RUN > 1 && traits >> 24 != 0u) {
    Address address = advance(io.post_operands[slot] + offset_of(view, block, size, row), start, size);
    int count = min(RUN, 16 / size);
    alignment = min(alignment, RUN * size & -RUN * size);  // A run of three-channel pixels has less than its row.
    uvec4 packet;
    [[unroll]] for (int e = 0; e < RUN; ++e) {
      if (e % count == 0) {
        packet = e < left ? load_packet_or_tail(address + e * size, size, alignment, count, left - e) : uvec4(0);
      }
      values[e] = decode(element_of(packet, size, e % count), dtype);
    }
  } else {
    [[unroll]] for (int e = 0; e < RUN; ++e) {
      Address address = io.post_operands[slot] + offset_of(view, block, size, clamped_position(row, start, left, e));
      values[e] = decode(element_of(uvec4(load_element(address, size, alignment)), size, 0), dtype);
    }
  }
}

// Brings `rows` rows, at most `most_rows`, of a run's first tensor into the cache together. A kernel that stores row by row would otherwise
// wait for each in turn. The caller must seem to use the result, or the loads are dropped.
uint touch_post_operand(Position row, int start, int rows, int most_rows) {
  if (TENSOR_0 >> 24 == 0u) return 0u;
#ifdef IMAGE_OPERANDS
  if (POST_FORMAT_0 != 0) return 0u;
#endif
  int dtype = int(TENSOR_0 & 255u), size = SIZE_OF(dtype);
  View view = io.parameters.post_operands[0];
  Address address = advance(io.post_operands[0] + offset_of(view, DST_BLOCK, size, row), start, size);
  uint bits = 0u;
  [[unroll]] for (int i = 0; i < most_rows; ++i) bits |= load_element(address + min(i, rows - 1) * view.stride_y, 1, 1);
  return bits;
}

// Runs the chain on the run that starts `start` elements into `row` and `left` elements before its end.
// Returns a bit for each element that padding replaced.
uint apply_post_ops(Position row, int start, int left, inout float values[RUN]) {
  uint padded = 0u;
  int slot = 0;
  [[unroll]] for (int i = 0; i < POST_OP_COUNT; ++i) {
    uvec4 codes = i < 16 ? uvec4(CODES_0, CODES_1, CODES_2, CODES_3) : uvec4(CODES_4, CODES_5, CODES_6, CODES_7);
    uint code = element_of(codes, 1, i % 16), op = code & 63u, source = code >> 6;
    PostOp numbers = PostOps(uint64_t(post_op_table)).at[i];

    float second[RUN];
    [[unroll]] for (int e = 0; e < RUN; ++e) second[e] = numbers.scalar;
    if (HAS_TENSORS && source == TENSOR) load_post_operand(slot++, row, start, left, second);
    if (source == PER_CHANNEL) {
      [[unroll]] for (int e = 0; e < RUN; ++e) {
        int channel = clamped_position(row, start, RUN, e).c;
        second[e] = uintBitsToFloat(AT(Table4, advance(post_op_table + numbers.channel_values, channel, 4)));
      }
    }

    if (op >= PAD) {
      bool row_is_inside = all(lessThan(uvec2(ivec2(row.y, row.z) - numbers.low.yz), uvec2(numbers.count.yz)));
      uint width = row_is_inside ? uint(numbers.count.x) : 0u;
      [[unroll]] for (int e = 0; e < RUN; ++e) {
        Position at = position_in(row, start + e);
        bool outside = op == PAD ? uint(at.x - numbers.low.x) >= width : at.c == 3;
        values[e] = outside ? second[e] : values[e];
        padded |= uint(outside) << e;
      }
    } else {
      [[unroll]] for (int e = 0; e < RUN; ++e) values[e] = apply(op, values[e], second[e], numbers.a, numbers.b);
    }
  }
  return padded;
}

#endif
