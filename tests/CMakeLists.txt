find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(ONNX CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

# What clang-tidy needs to have been built: the .moc files that tests include.
add_custom_target(generated_sources)

# The tests of jobs and of saving, which also run under ThreadSanitizer.
set(threaded test_save test_saving test_workspace)
add_custom_target(threaded_tests)

function(onnxscope_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LAUNCHER")
    add_executable(${name} ${arg_SOURCES})
    set_target_properties(${name} PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
    add_dependencies(generated_sources ${name}_autogen)
    target_link_libraries(${name} PRIVATE onnxscope_private_home Qt6::Test onnxscope_core ${arg_LIBRARIES})
    # Optimising the tests themselves takes far longer than it saves.
    target_compile_options(${name} PRIVATE -O0)
    add_test(NAME ${name} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:${name}>)
    if(name IN_LIST threaded)
        add_dependencies(threaded_tests ${name})
        set_tests_properties(${name} PROPERTIES LABELS threaded)
    endif()
    if(ONNXSCOPE_SANITIZERS STREQUAL "thread")
        target_link_libraries(${name} PRIVATE onnxscope_qt_handovers)
    endif()
endfunction()

# Starts a test that needs PyTorch, which ./run-tests --all names.
set(with_pytorch sh -c [[test -n "$ONNXSCOPE_TORCH_PYTHON" && exec "$@" || exit 77]] sh)

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(fuzz)
add_subdirectory(released)

function(add_pytest name)
    add_test(NAME ${name}
             COMMAND ${launcher_${name}} ${ONNXSCOPE_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "ONNXSCOPE=$<TARGET_FILE:onnxscope>;ONNXSCOPE_LIST_OPERATORS=$<TARGET_FILE:list_operators>;ONNXSCOPE_CUSTOM_OPERATORS=$<TARGET_FILE:custom_operators>")
endfunction()

if(NOT ONNXSCOPE_BUILD_APP)
    return()
endif()
add_subdirectory(ui)
if(ONNXSCOPE_SANITIZERS)
    add_pytest(converting cli/test_comparing.py cli/test_converting.py cli/test_steps.py interop/test_edits.py)
    add_pytest(running cli/test_inputs.py cli/test_running.py cli/test_profiling.py cli/test_diff.py)
    add_pytest(passes interop/test_batch.py interop/test_opsets.py interop/test_half.py interop/test_passes.py interop/test_rules.py
               interop/test_simplify.py interop/test_packed.py)
    add_pytest(quantizing interop/test_quantize.py)
else()
    add_subdirectory(benchmarks)
    set(launcher_pytorch ${with_pytorch})
    foreach(suite cli interop released pytorch)
        add_pytest(${suite} ${suite})
    endforeach()
    set_tests_properties(pytorch PROPERTIES SKIP_RETURN_CODE 77)
endif()
