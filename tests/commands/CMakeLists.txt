# Tests of what a user runs from a shell. They use this build, and compile only the example.
function(clstats_script_test name argument)
  add_test(NAME ${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${argument})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CLSTATS_CACHE_DIR=${PROJECT_BINARY_DIR}/cache TIMEOUT 600)
endfunction()

if(TARGET clstats_cli)
  clstats_script_test(library_commands $<TARGET_FILE:clstats_cli>)
endif()
if(NOT CLSTATS_SANITIZE) # The example is built without the sanitizers' libraries.
  clstats_script_test(installed_example ${PROJECT_BINARY_DIR})
endif()
