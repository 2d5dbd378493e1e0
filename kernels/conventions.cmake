# Each tool's conventions for resizing and blurring, worked out as tables of weights.
target_sources(kerncat_kernels PRIVATE
  blur_taps.cpp
  resampling.cpp
  resampling_filters.cpp
  resampling_positions.cpp
  resampling_rules.cpp
  resampling_sizes.cpp
  resampling_table.cpp
  resampling_tools.cpp)
