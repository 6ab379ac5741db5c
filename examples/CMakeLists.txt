add_executable(write_trips write_trips.c)
target_link_libraries(write_trips PRIVATE eddy)
