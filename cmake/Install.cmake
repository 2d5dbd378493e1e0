include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(data ${CMAKE_INSTALL_DATADIR}/kerncat)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kerncat)
get_target_property(library_type kerncat::kerncat TYPE)

if(TARGET catalog-inspect)
  install(TARGETS kerncat catalog-inspect COMPONENT programs)
endif()

install(TARGETS kerncat_query_library kerncat_kerncat_library EXPORT kerncat-targets
        RUNTIME COMPONENT libraries
        LIBRARY COMPONENT libraries NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development
        FILE_SET HEADERS COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT kerncat-targets NAMESPACE kerncat:: DESTINATION ${package} COMPONENT development)
configure_package_config_file(cmake/kerncat-config.cmake.in package/kerncat-config.cmake
                              INSTALL_DESTINATION ${package} PATH_VARS data)
write_basic_package_version_file(package/kerncat-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package} COMPONENT development)

# What the author of a pack needs.
install(DIRECTORY shaders/include DESTINATION ${data}/shaders COMPONENT packs)
install(FILES cmake/AddPack.cmake DESTINATION ${data}/cmake COMPONENT packs)
install(FILES catalog/pack.schema.json DESTINATION ${data} COMPONENT packs)

install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT manual)
install(DIRECTORY docs TYPE DOC COMPONENT manual)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The kerncat developers")
  set(CPACK_PACKAGE_DESCRIPTION "Programs, libraries and headers that resize, blur and convert images on any Vulkan GPU.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # The Vulkan loader is opened at run time, so dpkg-shlibdeps does not see it.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1)
  if(library_type STREQUAL "STATIC_LIBRARY")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", spirv-tools, libspirv-cross-c-shared-dev")
  endif()
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "glslc, libvulkan-dev")
  include(CPack)
endif()
