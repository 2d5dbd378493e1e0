// A batch whose images differ in size and place. Each has its own view and tables, and all share one output.
#ifndef KERNCAT_RAGGED
#define KERNCAT_RAGGED

layout(constant_id = 27) const bool RAGGED = false;

// kernels/ragged.cpp lays out the table `images`: these, then the address of every image's first plane, then those of
// the second planes and of the third.
struct Image {
  View view, chroma[2];
  int n;                            // Its place in the output's batch.
  int post_ops, x_table, y_table;  // Bytes from the start of those tables, or of `x_steps` and `y_stream`.
  int x_taps, x_pitch, y_taps, y_pitch;
};

const int IMAGE_BYTES = 224;

layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer Images { Image at[]; };

int image_index;

#define IMAGE Images(uint64_t(io.parameters.images)).at[image_index]

Address plane_address(int plane) {
  int count = io.parameters.image_count;
  return Address(packUint2x32(AT(Table8, io.parameters.images + (count * (IMAGE_BYTES + 8 * plane) + 8 * image_index))));
}

// Makes `src`, the post-op table and the taps those of image `at.n`, and `at.n` its place in the output.
// Returns the offset of its stream of rows.
int select_image(inout Position at, inout Taps x, inout Taps y) {
  if (!RAGGED) return 0;
  image_index = at.n;
  at.n = IMAGE.n;
  src = IMAGE.view;
  src_base = plane_address(0);
  post_op_table += IMAGE.post_ops;
  x = Taps(x.table + IMAGE.x_table, IMAGE.x_taps, IMAGE.x_pitch);
  y = Taps(y.table + IMAGE.y_table, IMAGE.y_taps, IMAGE.y_pitch);
  return IMAGE.y_table;
}

#endif
