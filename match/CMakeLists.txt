kerncat_add_library(kerncat_match concrete.cpp conditions.cpp launch.cpp match.cpp profile.cpp request.cpp trial.cpp)
target_link_libraries(kerncat_match PUBLIC kerncat_catalog PRIVATE nlohmann_json::nlohmann_json)
