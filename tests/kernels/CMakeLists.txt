kerncat_add_suite(kernels
  SOURCES draft.cpp forms.cpp job.cpp descriptors_test.cpp
  LINK kerncat_server kerncat_reference)
