# The clstats command. Without CLI11 (Debian and Ubuntu: libcli11-dev) only the library is built.
find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "CLI11 was not found, so the clstats command will not be built")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(clstats_cli ${sources})
set_target_properties(clstats_cli PROPERTIES OUTPUT_NAME clstats RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(clstats_cli PRIVATE CLSTATS_VERSION="${PROJECT_VERSION}")
target_link_libraries(clstats_cli PRIVATE clstats_kernel clstats_link clstats_runtime CLI11::CLI11)
