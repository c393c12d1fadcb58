#include "Skeletons.h"
namespace axlec {
void emitAxis(const KernelRequest &) {}
} // namespace axlec
