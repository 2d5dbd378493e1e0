set(KERNCAT_NPP_ROOT "" CACHE PATH "A folder with NPP's headers and static libraries, to build npp_peers")

add_executable(yardstick yardstick.cpp)
target_link_libraries(yardstick PRIVATE kerncat_cli kerncat_reference)
kerncat_configure(yardstick)

add_executable(breadth breadth.cpp workloads.cpp)
target_link_libraries(breadth PRIVATE kerncat_cli kerncat_reference)
kerncat_configure(breadth)
add_test(NAME breadth-plans COMMAND breadth --list)

add_executable(host_costs host_costs.cpp)
target_link_libraries(host_costs PRIVATE kerncat_test_host)
kerncat_configure(host_costs)

add_custom_target(benchmarks DEPENDS yardstick host_costs breadth kerncat)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME yardstick-report COMMAND Python3::Interpreter -B -m unittest test_yardstick
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

if(KERNCAT_NPP_ROOT)
  find_package(CUDAToolkit REQUIRED)
  set(search HINTS ${KERNCAT_NPP_ROOT} ${KERNCAT_NPP_ROOT}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux NO_DEFAULT_PATH REQUIRED)
  find_path(NPP_INCLUDE_DIR npp.h PATH_SUFFIXES include ${search})

  # Static, so that it runs on a machine that has only the driver.
  add_executable(npp_peers npp_peers.cpp)
  target_include_directories(npp_peers SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
  foreach(part IN ITEMS nppif nppig nppc)
    find_library(NPP_${part} ${part}_static PATH_SUFFIXES lib lib64 ${search})
    target_link_libraries(npp_peers PRIVATE ${NPP_${part}})
  endforeach()
  target_link_libraries(npp_peers PRIVATE CUDA::culibos CUDA::cudart_static)
  kerncat_configure(npp_peers)
  add_dependencies(benchmarks npp_peers)
endif()
