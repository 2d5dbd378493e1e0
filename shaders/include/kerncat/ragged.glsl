// A batch whose images differ in size and place. Each has its own view and tables, and all share one output.
#ifndef KERNCAT_RAGGED
#define KERNCAT_RAGGED

layout(constant_id = 27) const bool RAGGED = false;

struct Image {
  View view;
  int64_t offset;  // Bytes from `io.src`.
  int n;           // Its place in the output's batch.
  int post_ops, x_table, y_table, y_stream;  // Bytes from the start of the table of that name.
  int x_taps, x_pitch, y_taps, y_pitch;
};

layout(buffer_reference, buffer_reference_align = 16) readonly restrict buffer Images { Image at[]; };

// Makes `src`, the post-op table and the taps those of image `at.n`, and `at.n` its place in the output.
// Returns the offset of its stream of rows.
int select_image(inout Position at, inout Taps x, inout Taps y) {
  if (!RAGGED) return 0;
  Image image = Images(uint64_t(io.parameters.images)).at[at.n];
  at.n = image.n;
  src = image.view;
  src.stride_n = 0;
  src_base += image.offset;
  post_op_table += image.post_ops;
  x = Taps(x.table + image.x_table, image.x_taps, image.x_pitch);
  y = Taps(y.table + image.y_table, image.y_taps, image.y_pitch);
  return image.y_stream;
}

#endif
