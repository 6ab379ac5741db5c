foreach(name query write_trips)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE eddy)
endforeach()
