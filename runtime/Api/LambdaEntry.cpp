// Finds a lambda's code by where it is launched.

#include <axle/detail/lambda.h>
#include <axle/error.h>

#include <string_view>

namespace axle::detail {
namespace {

/// Compilers end a function's name as in "[with int K = 2; T = float]" or "[K = 2, T = float]".
/// \p Twin has one such argument.
bool hasArgumentOf(std::string_view Function, std::string_view Twin) {
  Twin.remove_suffix(1);
  const std::string_view Argument = Twin.substr(Twin.find_last_of("[ ", Twin.find(" = ") - 1) + 1);
  for (std::size_t At = 0; (At = Function.find(Argument, At + 1)) != Function.npos;)
    if (Function.find_last_of("[ ", At - 1) == At - 1 &&
        Function.find_first_of(";,]", At + Argument.size()) == At + Argument.size())
      return true;
  return false;
}

bool isAt(const lambda_site &Site, const launch_site &Where) {
  if (Where.line < Site.first_line || Where.line > Site.last_line)
    return false;
  for (const char *const *Twin = Site.instance; *Twin; ++Twin)
    if (!hasArgumentOf(Where.function, *Twin))
      return false;
  const std::string_view Path = Where.file;
  return Path.substr(Path.rfind('/') + 1) == Site.file;
}

} // namespace

const image &image_at(const lambda_site *Sites, const launch_site &Where) {
  const image *Found = nullptr;
  bool IsCertain = true;
  for (; Sites->code; ++Sites)
    if (isAt(*Sites, Where)) {
      IsCertain &= !Found || Found == Sites->code;
      Found = Sites->code;
    }
  if (Found && IsCertain)
    return *Found;
  throw error(errc::load,
              "cannot tell which code is that of the lambda at " + std::string(Where.file) + ":" +
                  std::to_string(Where.line) +
                  "; axlec must see the same source as the host compiler, and Clang tells a "
                  "template's instances apart only from version 17; or make it an AXLE_KERNEL");
}

} // namespace axle::detail
