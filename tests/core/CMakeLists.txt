function(add_core_test name)
    onnxscope_add_test(${name} SOURCES main.cpp ${ARGN} LIBRARIES onnxscope_wire_check)
    if(name STREQUAL "test_base")
        target_precompile_headers(${name} PRIVATE testing.h)
    else()
        target_precompile_headers(${name} REUSE_FROM test_base)
    endif()
    # Optimising the tests themselves takes far longer than it saves.
    target_compile_options(${name} PRIVATE -O0)
endfunction()

add_core_test(test_base base_test.cpp)
add_core_test(test_load external_data_test.cpp refusal_test.cpp tensor_test.cpp
              text_format_test.cpp wire_test.cpp)
add_core_test(test_save model_file_test.cpp round_trip_test.cpp safety_test.cpp save_layout_test.cpp)
add_core_test(test_findings findings_test.cpp rules_test.cpp tensorrt_test.cpp)
add_core_test(test_shapes dims_test.cpp shapes_test.cpp)
add_core_test(test_convert convert_test.cpp)
target_link_libraries(test_convert PRIVATE onnxscope_convert)
add_core_test(test_layout drawing.cpp hierarchy_test.cpp inspection_test.cpp layout_test.cpp)
add_core_test(test_timing comparison_test.cpp history_test.cpp standings_test.cpp)
add_core_test(test_weights accounting_test.cpp values_test.cpp)
add_core_test(test_faults faulty_disk.cpp interruption_test.cpp odd_disk_test.cpp)

foreach(call access close fallocate fchmod fchown fcntl flock fstat fsync ftruncate link lstat mkdir
             open pread pwrite remove rename stat statvfs sync_file_range syncfs)
    target_link_options(test_faults PRIVATE LINKER:--wrap=${call})
endforeach()
