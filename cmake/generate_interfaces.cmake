# Generate every definition in msg/ and srv/. The arguments are the packages that they use.
macro(generate_interfaces)
  foreach(package ament_cmake rosidl_default_generators ${ARGN})
    find_package(${package} REQUIRED)
  endforeach()

  file(GLOB definitions RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
  rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${ARGN})
  ament_export_dependencies(rosidl_default_runtime)

  # ROS 2 as wheels names include folders of the machine that built it, which CMake refuses.
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target ${targets})
    get_target_property(named ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(present "")
    foreach(folder ${named})
      if(EXISTS "${folder}")
        list(APPEND present "${folder}")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${present}")
  endforeach()

  # Jazzy exports numpy's headers, and CMake refuses those of an environment in the checkout.
  set(target ${PROJECT_NAME}__rosidl_generator_py)
  if(TARGET ${target})
    get_property(named TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    list(FILTER named EXCLUDE REGEX "/site-packages/numpy/")
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${named})
  endif()
endmacro()
