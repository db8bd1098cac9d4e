set(CLSTATS_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
if(CLSTATS_SANITIZE)
  add_compile_options(-fsanitize=${CLSTATS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${CLSTATS_SANITIZE})

  # PoCL loses a few bytes of its own when it compiles.
  file(WRITE ${PROJECT_BINARY_DIR}/leaks.supp "leak:libpocl\n")
  file(WRITE ${PROJECT_BINARY_DIR}/leaks.cmake "set(ENV{LSAN_OPTIONS} [[suppressions='${PROJECT_BINARY_DIR}/leaks.supp']])\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${PROJECT_BINARY_DIR}/leaks.cmake)
endif()
