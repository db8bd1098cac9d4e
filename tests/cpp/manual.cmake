# Each C++ block of the manual is a program, and a test that it runs and prints what the page shows.
set(extractor ${PROJECT_SOURCE_DIR}/tools/extract-examples.sh)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${extractor} ${pages})

set(examples ${CMAKE_CURRENT_BINARY_DIR}/manual)
file(REMOVE_RECURSE ${examples})
# A fault in a page is for the other tests of the manual to report, and should not stop a build.
execute_process(COMMAND sh ${extractor} ${PROJECT_SOURCE_DIR} ${examples})

file(GLOB blocks ${examples}/*/*.cpp)
foreach(block IN LISTS blocks)
  cmake_path(GET block PARENT_PATH folder)
  cmake_path(GET folder FILENAME page)
  cmake_path(GET block STEM line)
  set(name manual_${page}_${line})
  add_executable(${name} ${block})
  target_link_libraries(${name} PRIVATE clstats::clstats)
  add_test(NAME ${name} WORKING_DIRECTORY ${folder}
    COMMAND sh -c [["$0" >$1.printed && if [ -f $1.out ]; then diff $1.out $1.printed; fi]] $<TARGET_FILE:${name}> ${line})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CLSTATS_CACHE_DIR=${PROJECT_BINARY_DIR}/cache TIMEOUT 600)
endforeach()
