kerncat_add_library(kerncat_catalog dtype.cpp layout.cpp view.cpp)
