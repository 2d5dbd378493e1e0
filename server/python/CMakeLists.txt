find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are neither joined nor linted, and their warnings are not ours.
block()
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  nanobind_add_module(kerncat_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
    arrays.cpp cuda_bridge.cpp cuda_driver.cpp module.cpp session.cpp)
endblock()
foreach(property IN ITEMS UNITY_BUILD EXPORT_COMPILE_COMMANDS COMPILE_WARNING_AS_ERROR)
  set_property(TARGET kerncat_python PROPERTY ${property} ${CMAKE_${property}})
endforeach()

kerncat_configure(kerncat_python)
target_link_libraries(kerncat_python PRIVATE kerncat_server ${CMAKE_DL_LIBS})
target_link_options(kerncat_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
target_compile_definitions(kerncat_python PRIVATE KERNCAT_VERSION="${kerncat_VERSION}")

# With this folder of the build in PYTHONPATH, the package can be imported before it is installed.
set_target_properties(kerncat_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY kerncat)
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS kerncat/*.py)
foreach(source IN LISTS sources)
  configure_file(${source} ${source} COPYONLY)
endforeach()

install(TARGETS kerncat_python DESTINATION kerncat COMPONENT python EXCLUDE_FROM_ALL)
