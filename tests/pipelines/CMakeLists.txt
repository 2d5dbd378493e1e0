kerncat_add_suite(pipelines VALIDATED
  SOURCES batch.cpp batch_test.cpp canvas_test.cpp letterbox_test.cpp sizes_test.cpp yuv_test.cpp
  LINK kerncat_test_jobs kerncat_vulkan)
