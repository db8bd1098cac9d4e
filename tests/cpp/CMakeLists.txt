# Each folder here is one executable, <folder>_test. It links the library of the same name, if there is one, and the
# linker and the runtime, with which any test can run OpenCL C.
find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux) # These build faulty drivers, and install them as Linux does.
  list(FILTER sources EXCLUDE REGEX "^runtime/(doctor|probe)_test")
endif()
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

foreach(folder IN LISTS folders)
  set(own_sources ${sources})
  list(FILTER own_sources INCLUDE REGEX "^${folder}/")
  add_executable(${folder}_test ${own_sources})
  target_link_libraries(${folder}_test PRIVATE
    $<TARGET_NAME_IF_EXISTS:clstats_${folder}> clstats_link clstats_runtime GTest::gmock GTest::gtest_main)
  target_compile_definitions(${folder}_test PRIVATE CLSTATS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${folder} COMMAND ${folder}_test)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT CLSTATS_CACHE_DIR=${PROJECT_BINARY_DIR}/cache TIMEOUT 600)
endforeach()

include(manual.cmake)
