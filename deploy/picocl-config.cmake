# find_package(picocl) gives the target picocl::picocl. Paths start from this file, so the package
# works wherever it is unpacked.
if(NOT TARGET picocl::picocl)
  get_filename_component(_picocl_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_picocl_prefix "${_picocl_prefix}/../../.." ABSOLUTE)
  add_library(picocl::picocl STATIC IMPORTED)
  set_target_properties(picocl::picocl PROPERTIES
    IMPORTED_LOCATION "${_picocl_prefix}/lib/libpicocl.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_picocl_prefix}/include"
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
  unset(_picocl_prefix)
endif()
