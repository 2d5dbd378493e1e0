"""A module for each tool. `TOOL` names it with its version, and `cases(random)` yields what it computes."""
