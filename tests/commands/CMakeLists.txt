# Tests of what a user runs from a shell. They use this build, and compile only the example.
function(clstats_command_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CLSTATS_CACHE_DIR=${PROJECT_BINARY_DIR}/cache TIMEOUT 600)
endfunction()

if(TARGET clstats_cli)
  clstats_command_test(library_commands sh library_commands.sh $<TARGET_FILE:clstats_cli>)
  clstats_command_test(report_commands ${CMAKE_COMMAND} -DCOMMAND=$<TARGET_FILE:clstats_cli> -P report_commands.cmake)
endif()

if(NOT CLSTATS_SANITIZE) # The example is built without the sanitizers' libraries.
  set(prefix "${CMAKE_CURRENT_BINARY_DIR}/my prefix")
  clstats_command_test(install ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  clstats_command_test(installed_example sh installed_example.sh ${prefix})
  clstats_command_test(uninstall ${CMAKE_COMMAND} -E rm -rf ${prefix})
  set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
  set_tests_properties(installed_example PROPERTIES FIXTURES_REQUIRED installed)
  set_tests_properties(uninstall PROPERTIES FIXTURES_CLEANUP installed)
endif()
