# The clstats command. Without CLI11 (Debian and Ubuntu: libcli11-dev) only the library is built.
find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "CLI11 was not found, so the clstats command will not be built")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(clstats_cli ${sources})
set_target_properties(clstats_cli PROPERTIES OUTPUT_NAME clstats RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(clstats_cli PRIVATE $<TARGET_NAME_IF_EXISTS:clstats_kernel> clstats_link clstats_runtime CLI11::CLI11)

if(CLSTATS_TESTS)
  enable_testing()
  add_test(NAME command COMMAND ${CMAKE_COMMAND} -DCOMMAND=$<TARGET_FILE:clstats_cli>
    -P ${PROJECT_SOURCE_DIR}/tests/cpp/runtime/command_test.cmake)
  set_tests_properties(command PROPERTIES ENVIRONMENT CLSTATS_CACHE_DIR=${PROJECT_BINARY_DIR}/cache TIMEOUT 600)
endif()
