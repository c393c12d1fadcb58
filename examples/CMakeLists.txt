add_executable(prices)
axle_add_kernels(prices SOURCES prices.cpp)
