kerncat_add_library(kerncat_match bound_operands.cpp concrete.cpp conditions.cpp image_operands.cpp launch.cpp match.cpp profile.cpp
  request.cpp resolver.cpp shape_class.cpp trial.cpp)
target_link_libraries(kerncat_match PUBLIC kerncat_catalog PRIVATE nlohmann_json::nlohmann_json)
