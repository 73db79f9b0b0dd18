# find_package(vgpu) defines the target vgpu::vgpu.
if(NOT TARGET vgpu::vgpu)
  get_filename_component(_vgpu_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(vgpu::vgpu SHARED IMPORTED)
  set_target_properties(vgpu::vgpu PROPERTIES
    IMPORTED_LOCATION "${_vgpu_prefix}/lib/libvgpu.so.1"
    IMPORTED_SONAME libvgpu.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_vgpu_prefix}/include")
  unset(_vgpu_prefix)
endif()
