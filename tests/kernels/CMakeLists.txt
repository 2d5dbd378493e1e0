# Launches a pipeline on poisoned memory and compares it with the reference. tests/pipelines uses it too.
add_library(kerncat_test_jobs STATIC forms.cpp job.cpp)
target_link_libraries(kerncat_test_jobs PUBLIC kerncat_server kerncat_reference doctest::doctest)
target_compile_definitions(kerncat_test_jobs PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
kerncat_configure(kerncat_test_jobs)

kerncat_add_suite(kernels VALIDATED
  SOURCES draft.cpp descriptors_test.cpp extremes_test.cpp holes_test.cpp huge.cpp images_test.cpp
          numbers_test.cpp pipelines_test.cpp planner_test.cpp post_ops_test.cpp routes_test.cpp views_test.cpp
  LINK kerncat_test_jobs
  PARTS blur resize move images post-ops pipelines planner)
