add_executable(prices)
axle_add_kernels(prices SOURCES prices.cpp)

# --embed-ir lets the tests run these on the simulated device. Other programs do not need it.
foreach(name analytics barrier_option black_scholes cavity conjugate_gradients field_sum kmeans
             life mandelbrot run_length tridiagonal)
  add_executable(${name})
  axle_add_kernels(${name} SOURCES ${name}.cpp FLAGS --embed-ir)
endforeach()

find_package(OpenGL COMPONENTS EGL OpenGL)
if(OpenGL_EGL_FOUND)
  add_executable(fluid)
  axle_add_kernels(fluid SOURCES fluid.cpp)
  target_link_libraries(fluid PRIVATE OpenGL::EGL OpenGL::OpenGL)
endif()
