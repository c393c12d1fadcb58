axle_add_kernels(parts SOURCES kernel.cpp FLAGS --arch=sm_80 --embed-ir -DONLY_HERE)
