// Entries from nvcc, for nested.cpp.

extern "C" __global__ void count_up(int *row, int length, int first) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < length)
    row[i] = first + i;
}

/// Each thread launches a child kernel for one row.
extern "C" __global__ void number_rows(int *matrix, int rows, int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows)
    count_up<<<(columns + 63) / 64, 64>>>(matrix + row * columns, columns, row * columns);
}

/// Numbers the threads of a grid of three dimensions, by way of shared memory.
extern "C" __global__ void number_threads(int *numbers) {
  extern __shared__ int shared[];
  const int threads = blockDim.x * blockDim.y * blockDim.z;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  shared[15000 + thread] = block * threads + thread;
  __syncthreads();
  numbers[block * threads + threads - 1 - thread] = shared[15000 + threads - 1 - thread];
}
