add_subdirectory(files)

find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

# What the programs share with each other and with the yardstick.
add_library(kerncat_cli STATIC arguments.cpp step_help.cpp terminal.cpp)
target_include_directories(kerncat_cli PUBLIC . ..)
target_link_libraries(kerncat_cli PUBLIC kerncat_server nlohmann_json::nlohmann_json Threads::Threads)
kerncat_configure(kerncat_cli)

function(kerncat_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE kerncat_cli kerncat_files CLI11::CLI11)
  target_compile_definitions(${target} PRIVATE KERNCAT_VERSION="${kerncat_VERSION}")
  kerncat_configure(${target})
endfunction()

kerncat_add_program(kerncat kerncat_main.cpp batch_file.cpp bench.cpp folder.cpp listing.cpp progress.cpp run.cpp tune.cpp)
kerncat_add_program(catalog-inspect inspect_main.cpp awkward.cpp inspect.cpp proving.cpp query_file.cpp verify.cpp)
