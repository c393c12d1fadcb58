add_executable(dump-module Inputs/DumpModule.cpp)
target_link_libraries(dump-module PRIVATE axle-format)
