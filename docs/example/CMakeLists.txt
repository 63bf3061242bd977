cmake_minimum_required(VERSION 3.24)
project(example LANGUAGES CXX)

if(ONNXSCOPE_URL)
    include(FetchContent)
    FetchContent_Declare(onnxscope GIT_REPOSITORY ${ONNXSCOPE_URL} GIT_TAG ${ONNXSCOPE_TAG})
    FetchContent_MakeAvailable(onnxscope)
else()
    find_package(onnxscope 0.1 REQUIRED)
endif()

add_executable(split split.cpp)
target_link_libraries(split PRIVATE onnxscope::core)

# A fetched onnxscope has this target if ONNXSCOPE_BUILD_TOOLS is on.
if(TARGET onnxscope::tools)
    add_executable(simplify simplify.cpp)
    target_link_libraries(simplify PRIVATE onnxscope::tools)
endif()
