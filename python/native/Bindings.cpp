// The module `axle._native`.

#include "Call.h"

#include <span>

namespace axle::python {
namespace {

/// A path in a message may be any bytes.
nb::object textOf(const char *Bytes) { return nb::steal(PyUnicode_DecodeFSDefault(Bytes)); }

template <typename Items, typename Convert> nb::tuple tupleOf(const Items &All, Convert Each) {
  nb::list Converted;
  for (const auto &Item : All)
    Converted.append(Each(Item));
  return nb::tuple(Converted);
}

nb::object reflect(const axle_type &Type) {
  const nb::module_ Records = sibling("_types");
  const nb::tuple Fields =
      tupleOf(std::span(Type.fields, Type.field_count), [&](const axle_field &F) {
        return Records.attr("Field")(textOf(F.name), reflect(F.type), F.offset,
                                     tupleOf(std::span(F.extents, F.rank), std::identity()),
                                     F.bits);
      });
  return Records.attr("Type")(textOf(Type.name), static_cast<int>(Type.code), Type.size, Fields);
}

nb::object reflect(const axle_kernel &Kernel) {
  const nb::module_ Records = sibling("_types");
  auto ReflectParameter = [&](const axle_parameter &P) {
    constexpr const char *Accesses[] = {"value", "in", "out", "inout"};
    return Records.attr("Parameter")(textOf(P.name), reflect(P.type), Accesses[P.access], P.rank);
  };
  auto ReflectResult = [&](const axle_result &R) {
    nb::list Sources;
    for (int Axis = 0; Axis < R.rank; ++Axis)
      Sources.append(R.like_parameter[Axis] == axle_unknown
                         ? nb::none()
                         : nb::object(nb::make_tuple(R.like_parameter[Axis], R.like_axis[Axis])));
    return Records.attr("Result")(reflect(R.type), R.is_array, R.may_end_early, nb::tuple(Sources));
  };
  return Records.attr("Signature")(
      textOf(Kernel.name),
      tupleOf(std::span(Kernel.parameters, Kernel.parameter_count), ReflectParameter),
      tupleOf(std::span(Kernel.results, Kernel.result_count), ReflectResult));
}

nb::list signaturesOf(const Code &File) {
  nb::list All;
  while (const axle_kernel *Next = axle_kernel_at(File.Loaded, All.size()))
    All.append(reflect(*Next));
  return All;
}

/// A slot spares each call the search for `__call__`, and a copy of its arguments.
PyObject *callKernel(PyObject *Self, PyObject *Arguments, PyObject *Keywords) noexcept try {
  const nb::handle Kernel(Self);
  const auto Given = nb::borrow<nb::tuple>(Arguments);
  if (Keywords && PyDict_Size(Keywords) > 0)
    return Kernel.attr("_call_with_keywords")(Given, nb::steal(PyDict_Copy(Keywords)))
        .release()
        .ptr();
  return nb::cast<Dispatcher &>(Kernel)
      .run(Kernel, Given, Purpose::Call, nb::none(), nb::none())
      .release()
      .ptr();
} catch (nb::python_error &Cause) {
  Cause.restore();
  return nullptr;
} catch (const std::exception &Cause) {
  PyErr_SetString(PyExc_RuntimeError, Cause.what());
  return nullptr;
}

template <typename T> std::uintptr_t addressOf(T *Pointer) {
  return reinterpret_cast<std::uintptr_t>(Pointer);
}

} // namespace
} // namespace axle::python

NB_MODULE(_native, Module) {
  using namespace axle::python;
  using Self = nb::pointer_and_handle<Dispatcher>;
  nb::set_leak_warnings(false); // operators keep their kernels for good

  Module.attr("version") = AXLE_VERSION;
  Module.attr("launch_address") = addressOf(&axle_launch);
  Module.attr("message_address") = addressOf(&axle_message);
  Module.def("synchronize", [] { check(unlocked(axle_synchronize)); });
  Module.def("device_of", [](std::uintptr_t Address) {
    int Device = 0;
    check(axle_device_of(reinterpret_cast<const void *>(Address), &Device));
    return Device;
  });

  nb::enum_<Purpose>(Module, "Purpose")
      .value("CALL", Purpose::Call)
      .value("CALL_IN_PLACE", Purpose::CallInPlace)
      .value("CALL_KEEPING_VALUES", Purpose::CallKeepingValues)
      .value("DESCRIBE", Purpose::Describe)
      .value("RESOLVE", Purpose::Resolve);
  nb::class_<Code>(Module, "Code").def(nb::init<nb::bytes>()).def("signatures", signaturesOf);
  nb::class_<Launcher>(Module, "Launcher")
      .def(nb::init<nb::handle, std::size_t, nb::list, nb::list, nb::list>())
      .def("infer", &Launcher::infer)
      .def_prop_ro("address", [](const Launcher &Own) { return addressOf(Own.Kernel); });
  static const PyType_Slot Slots[] = {{Py_tp_call, reinterpret_cast<void *>(callKernel)}, {}};
  nb::class_<Dispatcher>(Module, "Dispatcher", nb::type_slots(Slots))
      .def(nb::init<>())
      .def(
          "_run",
          [](Self Own, const nb::tuple &Arguments, Purpose Wanted, nb::handle Stream,
             nb::handle Like) { return Own.p->run(Own.h, Arguments, Wanted, Stream, Like); },
          nb::arg("arguments"), nb::arg("purpose"), nb::arg("stream") = nb::none(),
          nb::arg("like") = nb::none());
}
