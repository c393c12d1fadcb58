# The runtime library takes the same objects, so nothing here may use LLVM.
add_library(axle-format-objects OBJECT Envelope.cpp ModuleFile.cpp Validate.cpp)
target_include_directories(axle-format-objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(axle-format-objects PRIVATE -O2)

add_library(axle-format STATIC $<TARGET_OBJECTS:axle-format-objects>)
target_include_directories(axle-format PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
