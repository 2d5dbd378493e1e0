#version 460
// Moves from any source strides into gapless rows. A thread owns one run in each of ROWS rows and PLANES planes.
// The rows are chosen so that they share the run's pattern of source addresses, which is therefore worked out once.
#include "kerncat/moves.glsl"
#include "kerncat/sums.glsl"

layout(constant_id = 35) const int ROWS = 8;
layout(constant_id = 36) const int PLANES = 1;

// This many elements of a run lie together in the source too, and load as one packet.
layout(constant_id = 37) const int GROUP = 1;

// Rows whose loads are all issued before the first store, to keep memory busy.
layout(constant_id = 38) const int BATCH = 2;

// A run takes its elements from this many packets in turn.
layout(constant_id = 40) const int WOVEN = 1;

const int PACKETS = PLANES * RUN / GROUP, BATCHED = BATCH * PACKETS;

// Depth to space reads the same channels again every BLOCK rows.
const int ROW_STEP = MOVE == DEPTH_TO_SPACE ? BLOCK : 1;

// Run `j` of a batch.
void store_gathered(Run run, uvec4 packets[BATCHED], int j) {
  uint bits[RUN];
  [[unroll]] for (int e = 0; e < RUN; ++e) {
    int packet = j * (RUN / GROUP) + (WOVEN > 1 ? e % WOVEN : e / GROUP);
    bits[e] = element_of(packets[packet], SRC_SIZE, WOVEN > 1 ? e / WOVEN : e % GROUP);
  }
  if (RESTORES) {
    store_sums(run, bits);  // The last step of a filter, whose sums are f32.
  } else {
    store_moved(run, bits);
  }
}

void main() {
  int height = dst.height, length = dst_row_length(), column;
  Position row;
  if (!locate_piece(thread_index(), DST_LANES * PLANES, column, row)) return;
  row.y = int(uint(row.y) / ROW_STEP * ROWS * ROW_STEP + uint(row.y) % ROW_STEP);
  if (row.y >= height) return;
  Run run = run_at(row, column * RUN);

  // Less the offset of the first source row, so that any row's can be added.
  int first_row = source_of(row).y;
  Address sources[PACKETS];
  [[unroll]] for (int i = 0; i < PACKETS; ++i) {
    Position at = position_in(row, WOVEN > 1 ? min(run.start, length - RUN) + i % WOVEN
                                             : min(run.start + i * GROUP % RUN, length - GROUP));
    at.c += i * GROUP / RUN;
    if (DST_BLOCK > 1) at.c = min(at.c, dst.channels - 1 & -GROUP);  // A packet of padding lanes stays aligned.
    Position from = source_of(at);
    from.y -= first_row;
    sources[i] = src_address(from);
  }

  int rows = min(ROWS, int(uint(height - row.y + ROW_STEP - 1) / ROW_STEP));
  for (int r = 0; r < rows; r += BATCH) {
    uvec4 packets[BATCHED];
    [[unroll]] for (int b = 0; b < BATCH; ++b) {
      int source_row = source_of(below(run, min(r + b, rows - 1) * ROW_STEP).row).y;
      [[unroll]] for (int i = 0; i < PACKETS; ++i) {
        Address address = advance(sources[i], source_row, src_row_stride());
        packets[b * PACKETS + i] = load_source(address, GROUP * SRC_SIZE, SRC_ALIGNMENT);
      }
    }
    if (BATCH * PLANES == 1) {
      store_gathered(below(run, r * ROW_STEP), packets, 0);
    } else {
      [[unroll]] for (int j = 0; j < BATCH * PLANES; ++j) {
        Run target = in_plane(below(run, (r + j / PLANES) * ROW_STEP), j % PLANES);
        if (r + j / PLANES < rows) store_gathered(target, packets, j);
      }
    }
  }
}
