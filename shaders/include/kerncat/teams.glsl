// A team of threads owns a piece of the output, and a workgroup holds as many teams as fit, so that narrow images fill
// it too.
#ifndef KERNCAT_TEAMS
#define KERNCAT_TEAMS

struct Member {
  int rank;      // In its team.
  int column;    // Of its team's piece.
  Position row;  // As locate_piece() leaves it.
  bool works;    // An idle thread must still reach each barrier.
};

// A constant `size` of THREADS lets the compiler see that a workgroup's threads agree.
Member join_team(int size, int channels) {
  uint teams = uint(THREADS) / uint(size), team = size == THREADS ? 0u : gl_LocalInvocationID.x / uint(size);
  Member member;
  member.rank = int(gl_LocalInvocationID.x - team * uint(size));
  member.works = locate_piece(group_index() * teams + team, channels, member.column, member.row) && team < teams;
  return member;
}

#endif
