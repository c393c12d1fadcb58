// Stands in for NCCL between the simulated devices of MPI_COMM_WORLD. Each call does its work at
// once, in its stream's order. A rank whose device has failed sends whatever its memory holds.
#include "../../Runtime/Simulated.h"

#include <cuda.h>
#include <mpi.h>
#include <vector>

#define DRIVER(name) reinterpret_cast<decltype(&(name))>(simulator_symbol(#name))

namespace {

struct message {
  void *on_device;
  std::vector<char> bytes;
  CUstream stream;
};

struct unique_id {
  char bytes[128];
};

constexpr int invalid_usage = 5;
std::vector<message> sent, expected;
std::vector<MPI_Request> pending;

MPI_Comm group_of(void *communicator) { return *static_cast<MPI_Comm *>(communicator); }

std::vector<char> download(const void *from, std::size_t count, CUstream stream) {
  std::vector<char> bytes(count);
  DRIVER(cuMemcpyDtoHAsync_v2)(bytes.data(), reinterpret_cast<CUdeviceptr>(from), count, stream);
  DRIVER(cuStreamSynchronize)(stream);
  return bytes;
}

void upload(const message &what) {
  DRIVER(cuMemcpyHtoDAsync_v2)(reinterpret_cast<CUdeviceptr>(what.on_device), what.bytes.data(),
                               what.bytes.size(), what.stream);
  DRIVER(cuStreamSynchronize)(what.stream);
}

} // namespace

extern "C" {

const char *ncclGetErrorString(int) { return "invalid usage"; }

int ncclGetUniqueId(unique_id *id) {
  *id = {"from rank 0"};
  return 0;
}

/// Like NCCL, it refuses two ranks on one GPU.
int ncclCommInitRank(void **communicator, int count, unique_id id, int) {
  int devices = 0;
  DRIVER(cuDeviceGetCount)(&devices);
  if (devices < count || id.bytes[0] != 'f')
    return invalid_usage;
  auto *group = new MPI_Comm;
  MPI_Comm_dup(MPI_COMM_WORLD, group);
  *communicator = static_cast<void *>(group);
  return 0;
}

int ncclCommAbort(void *communicator) {
  delete static_cast<MPI_Comm *>(communicator);
  return 0;
}

int ncclGroupStart() { return 0; }

int ncclSend(const void *from, std::size_t count, int, int to, void *communicator,
             CUstream stream) {
  sent.push_back({nullptr, download(from, count, stream), stream});
  return MPI_Isend(sent.back().bytes.data(), int(count), MPI_BYTE, to, 0, group_of(communicator),
                   &pending.emplace_back());
}

int ncclRecv(void *to, std::size_t count, int, int from, void *communicator, CUstream stream) {
  expected.push_back({to, std::vector<char>(count), stream});
  return MPI_Irecv(expected.back().bytes.data(), int(count), MPI_BYTE, from, 0,
                   group_of(communicator), &pending.emplace_back());
}

int ncclGroupEnd() {
  MPI_Waitall(int(pending.size()), pending.data(), MPI_STATUSES_IGNORE);
  for (const message &each : expected)
    upload(each);
  sent = expected = {};
  pending.clear();
  return 0;
}

int ncclAllGather(const void *from, void *to, std::size_t count, int, void *communicator,
                  CUstream stream) {
  int ranks = 0;
  MPI_Comm_size(group_of(communicator), &ranks);
  message all{to, std::vector<char>(count * ranks), stream};
  MPI_Allgather(download(from, count, stream).data(), int(count), MPI_BYTE, all.bytes.data(),
                int(count), MPI_BYTE, group_of(communicator));
  upload(all);
  return 0;
}

} // extern "C"
