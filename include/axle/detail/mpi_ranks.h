// The runtime's `ranks`, in the calls of the program's own MPI.
#pragma once

#include <axle/detail/ranks.h>
#include <axle/error.h>

#include <memory>
#include <mpi.h>
#include <vector>

namespace axle::detail {

inline void check_mpi(int status, const char *call) {
  if (status == MPI_SUCCESS)
    return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw error(errc::driver, std::string(call) + " failed: " + text);
}

inline bool is_mpi_running() {
  int has_begun = 0, has_ended = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun && !has_ended;
}

inline void require_mpi() {
  if (!is_mpi_running())
    throw error(errc::argument, "sharded arrays work only between MPI_Init and MPI_Finalize");
}

/// Works on a duplicate of a communicator, so that its messages never meet the program's.
class mpi_ranks final : public ranks {
public:
  using handle = std::shared_ptr<const mpi_ranks>;

  /// There is one for each communicator, which keeps it as an attribute.
  static handle of(MPI_Comm given) {
    require_mpi();
    int is_between_groups = 0;
    if (given != MPI_COMM_NULL)
      check_mpi(MPI_Comm_test_inter(given, &is_between_groups), "MPI_Comm_test_inter");
    if (given == MPI_COMM_NULL || is_between_groups)
      throw error(errc::argument,
                  "an array cannot be sharded over MPI_COMM_NULL or an intercommunicator");

    static const int key = create_key();
    void *kept = nullptr;
    int is_kept = 0;
    check_mpi(MPI_Comm_get_attr(given, key, static_cast<void *>(&kept), &is_kept),
              "MPI_Comm_get_attr");
    if (is_kept)
      return *static_cast<handle *>(kept);

    auto made = std::make_unique<handle>(std::make_shared<mpi_ranks>(given));
    take_gpu_of_rank(**made);
    check_mpi(MPI_Comm_set_attr(given, key, made.get()), "MPI_Comm_set_attr");
    return *made.release();
  }

  explicit mpi_ranks(MPI_Comm given) {
    check_mpi(MPI_Comm_dup(given, &group_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(group_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(group_, &own);
    MPI_Comm_size(group_, &count);
    MPI_Comm machine = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(group_, MPI_COMM_TYPE_SHARED, own, MPI_INFO_NULL, &machine),
              "MPI_Comm_split_type");
    MPI_Comm_rank(machine, &place_on_machine);
    MPI_Comm_free(&machine);
  }

  mpi_ranks(const mpi_ranks &) = delete;
  mpi_ranks &operator=(const mpi_ranks &) = delete;

  /// An array in `main` outlives `MPI_Finalize`.
  ~mpi_ranks() override {
    if (is_mpi_running())
      MPI_Comm_free(&group_);
  }

  void all_gather(const void *part, void *all, int bytes) const override {
    require_mpi();
    check_mpi(MPI_Allgather(part, bytes, MPI_BYTE, all, bytes, MPI_BYTE, group_), "MPI_Allgather");
  }

  void broadcast(void *data, int bytes, int root) const override {
    check_mpi(MPI_Bcast(data, bytes, MPI_BYTE, root, group_), "MPI_Bcast");
  }

  void send(const void *data, int bytes, int to) const override {
    check_mpi(MPI_Isend(data, bytes, MPI_BYTE, to, 0, group_, &pending_.emplace_back()),
              "MPI_Isend");
  }

  void receive(void *data, int bytes, int from) const override {
    check_mpi(MPI_Irecv(data, bytes, MPI_BYTE, from, 0, group_, &pending_.emplace_back()),
              "MPI_Irecv");
  }

  void finish() const override {
    const int status =
        MPI_Waitall(static_cast<int>(pending_.size()), pending_.data(), MPI_STATUSES_IGNORE);
    pending_.clear();
    check_mpi(status, "MPI_Waitall");
  }

private:
  static int create_key() {
    auto forget = [](MPI_Comm, int, void *kept, void *) -> int {
      delete static_cast<handle *>(kept);
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, nullptr),
              "MPI_Comm_create_keyval");
    return key;
  }

  MPI_Comm group_ = MPI_COMM_NULL;
  mutable std::vector<MPI_Request> pending_;
};

} // namespace axle::detail
