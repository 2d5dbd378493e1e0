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

# A fused multiply-add rounds differently, which would move ties between one processor and the next.
if(NOT MSVC)
  set_source_files_properties(blur_taps.cpp resampling_filters.cpp resampling_tools.cpp
    PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()
