find_package(Threads REQUIRED)

add_executable(direct_copy direct_copy.cpp)
target_link_libraries(direct_copy PRIVATE Threads::Threads)
