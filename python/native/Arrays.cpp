#include "Arrays.h"

#include <dlpack/dlpack.h>

#include <memory>
#include <unordered_map>

namespace axle::python {
namespace {

/// What NumPy's `__array_struct__` points to.
struct NumPyArray {
  static constexpr int Writeable = 0x400;

  int Two, Rank;
  char Kind;
  int ElementBytes, Flags;
  const std::intptr_t *Extents, *ByteStrides;
  void *Data;
};

/// \p StrideOf gives bytes. Without \p HasStrides the array is row-major.
template <typename Extents, typename Strides>
void layOut(axle_array &Into, std::int64_t Rank, Extents ExtentOf, bool HasStrides,
            Strides StrideOf) {
  if (Rank < 0 || Rank > axle_max_rank)
    throw Unfit{"has " + std::to_string(Rank) + " axes, and a kernel takes at most " +
                std::to_string(axle_max_rank)};
  Into.rank = static_cast<int>(Rank);
  std::uint64_t Count = 1;
  for (int Axis = Into.rank - 1; Axis >= 0; --Axis) {
    Into.extents[Axis] = ExtentOf(Axis);
    Into.strides[Axis] = static_cast<std::int64_t>(Count);
    Count *= Into.extents[Axis];
  }
  for (int Axis = 0; HasStrides && Count > 0 && Into.element_size > 0 && Axis < Into.rank; ++Axis) {
    if (Into.extents[Axis] == 1)
      continue;
    const std::int64_t Bytes = StrideOf(Axis);
    if (Bytes % Into.element_size != 0)
      throw Unfit{"has a stride of " + std::to_string(Bytes) + " bytes, which is no multiple of " +
                  "its elements' " + std::to_string(Into.element_size) + "; pass a copy"};
    Into.strides[Axis] = Bytes / Into.element_size;
  }
}

void readTensor(const DLTensor &From, Operand &Into) {
  const DLDeviceType Kind = From.device.device_type;
  if (Kind == kDLCUDA || Kind == kDLCUDAManaged)
    Into.Device = From.device.device_id;
  else if (Kind != kDLCPU && Kind != kDLCUDAHost)
    throw Unfit{"is neither on the CPU nor on a CUDA device"};
  const auto [Code, Bits, Lanes] = From.dtype;
  Into.Element = nb::int_(Lanes << 16 | Code << 8 | Bits);
  Into.Array.data = From.data ? static_cast<std::byte *>(From.data) + From.byte_offset : nullptr;
  Into.Array.element_size = Bits * Lanes / 8;
  layOut(
      Into.Array, From.ndim, [&](int Axis) { return From.shape[Axis]; }, From.strides != nullptr,
      [&](int Axis) { return From.strides[Axis] * Into.Array.element_size; });
}

/// The capsule stays the owner.
void readDlpack(nb::handle Capsule, Operand &Into) {
  auto Open = [&](const char *Name) {
    return PyCapsule_IsValid(Capsule.ptr(), Name) ? PyCapsule_GetPointer(Capsule.ptr(), Name)
                                                  : nullptr;
  };
  if (const auto *Old = static_cast<const DLManagedTensor *>(Open("dltensor")))
    return readTensor(Old->dl_tensor, Into);
  const auto *New = static_cast<const DLManagedTensorVersioned *>(Open("dltensor_versioned"));
  if (!New || New->version.major != DLPACK_MAJOR_VERSION)
    throw Unfit{"gave no tensor of DLPack 0 or 1"};
  Into.IsReadOnly |=
      (New->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
  readTensor(New->dl_tensor, Into);
}

void readNumPy(nb::handle Capsule, Operand &Into) {
  const auto *From = static_cast<const NumPyArray *>(PyCapsule_GetPointer(Capsule.ptr(), nullptr));
  if (!From)
    throw nb::python_error();
  Into.Array.data = From->Data;
  Into.Array.element_size = From->ElementBytes;
  Into.IsReadOnly = (From->Flags & NumPyArray::Writeable) == 0;
  layOut(
      Into.Array, From->Rank, [&](int Axis) { return From->Extents[Axis]; },
      From->ByteStrides != nullptr, [&](int Axis) { return From->ByteStrides[Axis]; });
}

/// The three forms are those of `Library.export`.
void readExported(const nb::tuple &Parts, Operand &Into) {
  Into.Keeper = Parts;
  if (Parts.size() == 2) {
    Into.Element = Parts[1];
    return readNumPy(Parts[0], Into);
  }
  if (const nb::object Stream = Parts[1]; !Stream.is_none())
    Into.Stream = nb::cast<std::uintptr_t>(Stream);
  Into.IsReadOnly = nb::cast<bool>(Parts[2]);
  if (Parts.size() == 3)
    return readDlpack(Parts[0], Into);
  Into.Array.data = reinterpret_cast<void *>(nb::cast<std::uintptr_t>(Parts[0]));
  Into.Device = nb::cast<int>(Parts[3]);
  Into.Element = Parts[4];
  Into.Array.element_size = nb::cast<int>(Parts[5]);
  const nb::object Extents = Parts[6], Strides = Parts[7];
  layOut(
      Into.Array, static_cast<std::int64_t>(nb::len(Extents)),
      [&](int Axis) { return nb::cast<std::int64_t>(Extents[Axis]); }, !Strides.is_none(),
      [&](int Axis) { return nb::cast<std::int64_t>(Strides[Axis]); });
}

} // namespace

nb::module_ sibling(const char *Name) {
  return nb::module_::import_((std::string("axle.") + Name).c_str());
}

const Library *Library::of(nb::handle Object) {
  // It keeps the types alive, and outlasts the interpreter.
  static auto &ByType = *new std::unordered_map<PyObject *, std::unique_ptr<Library>>;
  const nb::handle Type = Object.type();
  if (const auto Known = ByType.find(Type.ptr()); Known != ByType.end())
    return Known->second.get();

  std::unique_ptr<Library> Fresh;
  if (const nb::object Adaptor = sibling("_libraries").attr("library_of")(Object);
      !Adaptor.is_none()) {
    Fresh = std::make_unique<Library>();
    Fresh->Adaptor = Adaptor;
    Fresh->Address = Adaptor.attr("address");
    Fresh->Caller = Adaptor.attr("caller");
    Fresh->Empty = Adaptor.attr("empty");
    Fresh->Scratch = Adaptor.attr("scratch");
    Fresh->Check = Adaptor.attr("check");
    Fresh->Export = Adaptor.attr("export");
    if (const nb::object Table = Adaptor.attr("exchange"); nb::isinstance<nb::capsule>(Table)) {
      const auto *Api = static_cast<const DLPackExchangeAPI *>(
          nb::borrow<nb::capsule>(Table).data("dlpack_exchange_api"));
      if (Api->header.version.major == DLPACK_MAJOR_VERSION && Api->dltensor_from_py_object_no_sync)
        Fresh->Exchange = Api;
    }
  }
  return ByType.try_emplace(Type.inc_ref().ptr(), std::move(Fresh)).first->second.get();
}

void Library::readExchanged(nb::handle Object, Operand &Into) const {
  DLTensor Tensor;
  if (Exchange->dltensor_from_py_object_no_sync(Object.ptr(), &Tensor) != 0)
    throw nb::python_error();
  readTensor(Tensor, Into);
  if (Into.Device == axle_cpu)
    return;
  void *Stream = nullptr;
  if (Exchange->current_work_stream(kDLCUDA, Into.Device, &Stream) != 0)
    throw nb::python_error();
  Into.Stream = reinterpret_cast<std::uintptr_t>(Stream);
}

void Library::read(nb::handle Object, Operand &Into) const try {
  if (!Check.is_none())
    Check(Object);
  if (Exchange)
    readExchanged(Object, Into);
  else
    readExported(nb::cast<nb::tuple>(Export(Object)), Into);
} catch (const nb::cast_error &) {
  throw Unfit{"does not describe its memory as its protocol asks"};
} catch (const nb::python_error &Cause) {
  if (!Cause.matches(PyExc_Exception))
    throw;
  throw Unfit{nb::cast<nb::str>(sibling("_libraries").attr("explain")(Cause.value())).c_str()};
}

} // namespace axle::python
