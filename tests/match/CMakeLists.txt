kerncat_add_suite(match
  SOURCES plan_test.cpp profile_test.cpp queries.cpp ranking_test.cpp refusal_test.cpp tuning_test.cpp
  LINK kerncat_kernels kerncat_test_packs)
