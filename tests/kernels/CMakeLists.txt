kerncat_add_suite(kernels
  SOURCES draft.cpp forms.cpp job.cpp 
          descriptors_test.cpp extremes_test.cpp holes_test.cpp numbers_test.cpp pipelines_test.cpp
          planner_test.cpp post_ops_test.cpp views_test.cpp
  LINK kerncat_server kerncat_reference
  PARTS blur resize move post-ops pipelines planner)
