// Usage: program [trials of each kernel]
//
// A process keeps the device that it starts with. So one child runs the trials on the reference,
// others on the device and on the CPU with each instruction set, and their parent compares what
// they send. It also outlives their crashes.

#include "Trial.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>

#include <sys/wait.h>
#include <unistd.h>

namespace {

class worker {
public:
  worker(const char *device, const char *instructions, std::span<const test_kernel> work,
         int trials)
      : name(*instructions ? instructions : device) {
    int ends[2];
    std::fflush(stdout);
    process_ = pipe(ends) == 0 ? fork() : -1;
    if (process_ < 0) {
      std::perror("cannot start a worker");
      std::exit(2);
    }
    const bool is_child = process_ == 0;
    close(ends[!is_child]);
    pipe_ = fdopen(ends[is_child], is_child ? "w" : "r");
    if (is_child) {
      setenv("AXLE_DEVICE", device, 1);
      setenv("AXLE_CPU_ISA", instructions, 1);
      serve(work, trials);
    }
  }
  worker(const worker &) = delete;

  ~worker() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    std::fclose(pipe_);
  }

  /// Nothing if the child has died.
  std::optional<outcome> next() {
    std::size_t size = 0;
    if (std::fread(&size, sizeof size, 1, pipe_) != 1)
      return {};
    outcome result{std::string(size, 0)};
    if (std::fread(result.encoded.data(), size, 1, pipe_) != 1)
      return {};
    return result;
  }

  const std::string name;

private:
  [[noreturn]] void serve(std::span<const test_kernel> work, int trials) {
    constexpr unsigned patience_in_seconds = 300;
    try {
      for (const test_kernel &kernel : work)
        for (int number = 0; number < trials; ++number) {
          alarm(patience_in_seconds);
          const std::string bytes = trial(kernel, number).run().encoded;
          const std::size_t size = bytes.size();
          alarm(0);
          std::fwrite(&size, sizeof size, 1, pipe_);
          std::fwrite(bytes.data(), size, 1, pipe_);
          std::fflush(pipe_);
        }
    } catch (const std::exception &error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
    _exit(0);
  }

  pid_t process_ = 0;
  std::FILE *pipe_ = nullptr;
};

/// Returns how many kernels passed before one failed.
std::size_t run_until_failure(std::span<const test_kernel> work, const char *device, int trials) {
  worker reference("reference", "", work, trials);
  worker tested[] = {{device, "", work, trials},
                     {"cpu", "baseline", work, trials},
                     {"cpu", "avx2", work, trials},
                     {"cpu", "avx512", work, trials}};
  for (std::size_t k = 0; k < work.size(); ++k)
    for (int number = 0; number < trials; ++number) {
      const std::optional<outcome> want = reference.next();
      for (worker &each : tested) {
        const std::optional<outcome> got = each.next();
        const std::string problem = !want  ? "the reference did not finish"
                                    : !got ? "it did not finish"
                                           : got->difference_from(*want);
        if (!problem.empty()) {
          std::printf("FAIL seed %d kernel %d trial %d on %s: %s\n%s", work[k].seed, work[k].number,
                      number, each.name.c_str(), problem.c_str(),
                      trial(work[k], number).describe().c_str());
          return k;
        }
      }
    }
  return work.size();
}

} // namespace

int main(int argc, char **argv) {
  const int trials = argc > 1 ? std::stoi(argv[1]) : 8;
  const char *chosen = std::getenv("AXLE_DEVICE");
  const std::string device = chosen ? chosen : "cuda"; // never fall back to the CPU
  const std::span<const test_kernel> all = kernels();
  std::size_t passed = 0;
  for (std::size_t next = 0; next < all.size();) {
    const std::size_t run = run_until_failure(all.subspan(next), device.c_str(), trials);
    passed += run;
    next += run + 1;
  }
  std::printf("%zu of %zu kernels passed\n", passed, all.size());
  return passed == all.size() && trials > 0 ? 0 : 1;
}
