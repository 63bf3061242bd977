cmake_minimum_required(VERSION 3.24)
project(onnxscope VERSION 0.2.0 LANGUAGES CXX)

option(ONNXSCOPE_BUILD_APP "Build the window and the command line" ${PROJECT_IS_TOP_LEVEL})
option(ONNXSCOPE_BUILD_TOOLS "Build onnxscope::tools even without the program" OFF)
option(ONNXSCOPE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ONNXSCOPE_INSTALL "Add the rules to install and package" ${PROJECT_IS_TOP_LEVEL})
option(ONNXSCOPE_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
option(ONNXSCOPE_UNITY_BUILD "Compile each folder as one unit" ON)
set(ONNXSCOPE_SANITIZERS "" CACHE STRING "Value for -fsanitize=")
set(ONNXSCOPE_TEST_PYTHON python3 CACHE STRING "A Python with pytest, onnx and onnxruntime")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND PROJECT_IS_TOP_LEVEL)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# GCC 12 reports an overlap that cannot happen in std::string's operator+.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# GCC collects its own garbage less often, which saves a tenth of its time.
# Clang's tools, which read the exported commands, would not know the flag.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_EXPORT_COMPILE_COMMANDS AND NOT ONNXSCOPE_SANITIZERS)
    add_compile_options(--param=ggc-min-heapsize=1048576)
endif()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ONNXSCOPE_WARNINGS_AS_ERRORS})
# Abseil names a hundred libraries, and loading each one costs start-up time.
add_link_options(LINKER:--as-needed)
if(ONNXSCOPE_SANITIZERS)
    add_compile_options(-fsanitize=${ONNXSCOPE_SANITIZERS} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${ONNXSCOPE_SANITIZERS})
    # A sanitizer calls dlopen in our place, and only the older kind of run path applies to that.
    add_link_options(LINKER:--disable-new-dtags)
    # Abseil and protobuf were built without sanitizers, so their headers must not change layouts
    # or poison memory. GCC's null checks keep Abseil's constant expressions from compiling.
    add_compile_definitions(NDEBUG_SANITIZER ONNXSCOPE_SANITIZED)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        add_compile_options(-U__SANITIZE_ADDRESS__ -U__SANITIZE_THREAD__
                            -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
    endif()
endif()

# The internal headers, which a project that uses the library does not see.
include_directories(${PROJECT_SOURCE_DIR})

# Adds the sources of folders to a target. Those of one folder are compiled as one unit, since most
# of the time goes into the headers of protobuf and Qt.
function(add_folders target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ONNXSCOPE_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
    foreach(folder ${ARGN})
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
        target_sources(${target} PRIVATE ${sources})
        foreach(source ${sources})
            cmake_path(GET source PARENT_PATH group)
            string(MAKE_C_IDENTIFIER "in_${group}" group)
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        endforeach()
    endforeach()
endfunction()

# For targets that spend their time in the core library, Qt or ONNX Runtime. They compile a quarter faster.
function(optimise_lightly target)
    if(NOT ONNXSCOPE_SANITIZERS)
        target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
endfunction()

add_subdirectory(core)
if(ONNXSCOPE_BUILD_APP)
    # The command line is the longest unit. Started last, it would leave the other cores idle.
    add_subdirectory(app)
    add_subdirectory(ui)
endif()
if(ONNXSCOPE_INSTALL)
    add_subdirectory(installer)
endif()
if(ONNXSCOPE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
