cmake_minimum_required(VERSION 3.20)
project(psa_ros)

option(PSA_INSTALL_PYTHON "Install the Python sources and `psa`, which pip does by itself" ON)

include(cmake/generate_interfaces.cmake)
generate_interfaces(std_msgs)

if(PSA_INSTALL_PYTHON)
  # The generator already installs a Python package of this name, so ours goes into its folder.
  find_package(ament_cmake_python REQUIRED)
  ament_get_python_install_dir(python_folder)
  install(DIRECTORY psa_ros DESTINATION "${python_folder}" PATTERN __pycache__ EXCLUDE)
  install(PROGRAMS scripts/psa DESTINATION bin)
endif()
install(PROGRAMS scripts/psa scripts/monitor DESTINATION lib/${PROJECT_NAME})

foreach(folder config launch)
  if(EXISTS "${PROJECT_SOURCE_DIR}/${folder}")
    install(DIRECTORY ${folder} DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
  endif()
endforeach()

ament_package()
