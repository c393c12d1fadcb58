#include "Call.h"

#include <algorithm>
#include <array>
#include <exception>
#include <memory_resource>

namespace axle::python {
namespace {

[[noreturn]] void raise(axle_status Status, const std::string &Message) {
  const nb::object Failure = sibling("_errors").attr("failure")(
      static_cast<int>(Status), nb::bytes(Message.data(), Message.size()));
  PyErr_SetObject(Failure.type().ptr(), Failure.ptr());
  throw nb::python_error();
}

nb::tuple shapeOf(const axle_array &A) {
  const auto Shape = nb::steal<nb::tuple>(PyTuple_New(A.rank));
  for (int Axis = 0; Axis < A.rank; ++Axis)
    PyTuple_SetItem(Shape.ptr(), Axis, PyLong_FromLongLong(A.extents[Axis]));
  return Shape;
}

axle_array valueIn(nb::handle Bytes) {
  const auto Own = nb::cast<nb::bytes>(Bytes);
  return {const_cast<char *>(Own.c_str()), static_cast<int>(Own.size()), 0, {}, {}, false};
}

std::string nameOfDevice(int Device) {
  return Device == axle_cpu ? "the CPU" : "cuda:" + std::to_string(Device);
}

class Call {
public:
  Call(nb::handle Self, const nb::tuple &Arguments, nb::handle Stream)
      : Self(Self), Arguments(Arguments), GivenStream(Stream), Operands(Arguments.size(), &Memory) {
  }

  void readArguments() {
    for (std::size_t I = 0; I < Operands.size(); ++I) {
      const nb::handle Argument = Arguments[I];
      if (const Library *Its = Library::of(Argument)) {
        blaming(I, [&] { Its->read(Argument, Operands[I]); });
        if (!First)
          lead(*Its, Argument, Operands[I]);
      }
    }
  }

  nb::tuple key() const {
    const auto Key = nb::steal<nb::tuple>(PyTuple_New(3 * std::ssize(Operands)));
    for (std::size_t I = 0; I < Operands.size(); ++I) {
      const Operand &Own = Operands[I];
      PyTuple_SetItem(Key.ptr(), 3 * I, Arguments[I].type().inc_ref().ptr());
      PyTuple_SetItem(Key.ptr(), 3 * I + 1,
                      (Own.Element ? Own.Element : nb::none()).inc_ref().ptr());
      PyTuple_SetItem(Key.ptr(), 3 * I + 2, PyLong_FromLong(Own.Array.rank));
    }
    return Key;
  }

  void leadWith(nb::handle Array) {
    Operand Read;
    const Library &Its = *Library::of(Array);
    Its.read(Array, Read);
    lead(Its, Array, Read);
  }

  bool isLed() const { return First != nullptr; }

  void bind(const Launcher &Chosen) {
    Target = &Chosen;
    if (!GivenStream.is_none())
      Place.stream = reinterpret_cast<void *>(nb::cast<std::uintptr_t>(GivenStream));
    Passed.reserve(Operands.size());
    for (std::size_t I = 0; I < Operands.size(); ++I)
      blaming(I, [&] { Passed.push_back(pass(I, Chosen.Kernel->parameters[I])); });
  }

  nb::str describe() {
    const char *Text = nullptr;
    explain(unlocked([&] { return axle_describe(Target->Kernel, &Place, Passed.data(), &Text); }));
    return nb::str(Text);
  }

  nb::object launch(bool KeepsValues) {
    const std::size_t Count = Target->Kernel->result_count;
    Place.values_on_device = KeepsValues;
    Place.allocate_result = guarded<&Call::result>;
    if (!First->Scratch.is_none())
      Place.allocate_scratch = guarded<&Call::scratch>;
    Place.closure = this;
    Results.resize(Count);
    Made.resize(Count);
    const std::vector<void *> Others = otherStreams();
    const axle_status Status = unlocked([&] {
      axle_status Outcome = axle_ok;
      for (void *Other : Others)
        Outcome = Outcome ? Outcome : axle_order_streams(Place.device, Other, Place.stream);
      Outcome =
          Outcome ? Outcome : axle_launch(Target->Kernel, &Place, Passed.data(), Results.data());
      for (void *Other : Others)
        Outcome = Outcome ? Outcome : axle_order_streams(Place.device, Place.stream, Other);
      return Outcome;
    });
    if (Interruption)
      std::rethrow_exception(Interruption);
    explain(Status);

    if (Count <= 1)
      return Count == 0 ? nb::none() : take(0);
    nb::list All;
    for (std::size_t I = 0; I < Count; ++I)
      All.append(take(I));
    return nb::tuple(All);
  }

private:
  struct Result {
    nb::object Array;
    std::vector<std::byte> Room; // of a value
    std::byte *Value = nullptr;
  };

  template <typename Action> void blaming(std::size_t Index, Action Run) const {
    try {
      Run();
    } catch (const Unfit &Cause) {
      const nb::object Name = Self.attr("_name_of")(Index);
      raise(Cause.Code, std::string(nb::str(Name).c_str()) + " " + Cause.Why);
    }
  }

  void lead(const Library &Its, nb::handle Array, const Operand &Read) {
    First = &Its;
    Like = nb::borrow(Array);
    Place.device = Read.Device;
    Place.stream = reinterpret_cast<void *>(Read.Stream.value_or(0));
  }

  axle_array pass(std::size_t Index, const axle_parameter &P) {
    Operand &Own = Operands[Index];
    if (P.access == axle_value) {
      Own.Keeper = pack(Index, P);
      return valueIn(Own.Keeper);
    }
    if (P.access != axle_in && Own.IsReadOnly)
      throw Unfit{"is written, but it is read-only"};
    if (Own.Device != Place.device)
      throw Unfit{"is on " + nameOfDevice(Own.Device) + ", but the first array is on " +
                  nameOfDevice(Place.device)};
    if (Own.Device == axle_cpu && !GivenStream.is_none())
      throw Unfit{"is on the CPU, which has no streams"};
    return Own.Array;
  }

  nb::object pack(std::size_t Index, const axle_parameter &P) const try {
    return Target->Packers[Index](Arguments[Index]);
  } catch (const nb::python_error &Cause) {
    if (!Cause.matches(PyExc_Exception))
      throw;
    throw Unfit{std::string("does not fit in ") + P.type.name + ": " +
                nb::str(Cause.value()).c_str()};
  }

  /// Those of the arrays that another library than the first one holds.
  std::vector<void *> otherStreams() const {
    std::vector<void *> Others;
    for (const Operand &Each : Operands)
      if (auto *Own = reinterpret_cast<void *>(Each.Stream.value_or(0));
          Each.Stream && GivenStream.is_none() && Own != Place.stream &&
          std::ranges::count(Others, Own) == 0)
        Others.push_back(Own);
    return Others;
  }

  void explain(axle_status Status) const {
    if (Status != axle_error_shape)
      return check(Status);
    const std::string Message = axle_message();
    nb::list Shapes;
    for (const Operand &Each : Operands)
      Shapes.append(Each.Element ? nb::object(shapeOf(Each.Array)) : nb::none());
    raise(Status, Message + nb::str(Self.attr("_list_shapes")(Shapes)).c_str());
  }

  template <auto Allocate, typename... Sizes>
  static void *guarded(void *Closure, Sizes... Wanted) noexcept {
    Call &Own = *static_cast<Call *>(Closure);
    try {
      return (Own.*Allocate)(Wanted...);
    } catch (...) {
      Own.Interruption = std::current_exception();
      return nullptr;
    }
  }

  void *addressOf(nb::handle Array) const {
    if (!First->Address.is_none())
      return reinterpret_cast<void *>(nb::cast<std::uintptr_t>(First->Address(Array)));
    Operand Read;
    try {
      Library::of(Array)->read(Array, Read);
    } catch (const Unfit &Cause) {
      raise(Cause.Code, "a new array " + Cause.Why);
    }
    return Read.Array.data;
  }

  void *scratch(std::size_t Bytes) {
    const nb::gil_scoped_acquire Locked;
    return addressOf(
        Kept.emplace_back(First->Empty(nb::make_tuple(Bytes), First->Scratch, Like, GivenStream)));
  }

  void *result(std::size_t Index, std::size_t Bytes) {
    const axle_result &Wanted = Target->Kernel->results[Index];
    Result &Own = Made[Index];
    if (!Wanted.is_array && !Place.values_on_device) {
      const std::size_t Alignment = Wanted.type.alignment;
      Own.Room.resize(Bytes + Alignment);
      return Own.Value =
                 Own.Room.data() + -reinterpret_cast<std::uintptr_t>(Own.Room.data()) % Alignment;
    }
    const nb::gil_scoped_acquire Locked;
    Own.Array = First->Empty(shapeOf(Results[Index]), Target->Elements[Index], Like, GivenStream);
    return addressOf(Own.Array);
  }

  nb::object take(std::size_t Index) const {
    const axle_result &Wanted = Target->Kernel->results[Index];
    const Result &Own = Made[Index];
    if (Own.Value)
      return Target->Unpackers[Index](nb::bytes(Own.Value, Wanted.type.size));
    if (!Wanted.may_end_early)
      return Own.Array;
    return First->Adaptor.attr("shorten")(Own.Array, Results[Index].extents[0]);
  }

  const nb::handle Self;
  const nb::tuple &Arguments;
  const nb::handle GivenStream;
  std::array<std::byte, 2048> Room; // spares a short call its allocations
  std::pmr::monotonic_buffer_resource Memory{Room.data(), Room.size()};
  std::pmr::vector<Operand> Operands;
  const Library *First = nullptr;
  nb::object Like;

  const Launcher *Target = nullptr;
  axle_place Place{};
  std::pmr::vector<axle_array> Passed{&Memory}, Results{&Memory};
  std::pmr::vector<Result> Made{&Memory};
  std::vector<nb::object> Kept;
  std::exception_ptr Interruption;
};

std::vector<nb::object> itemsOf(const nb::list &List) {
  std::vector<nb::object> Items;
  for (const nb::handle Each : List)
    Items.push_back(nb::borrow(Each));
  return Items;
}

} // namespace

void check(axle_status Status) {
  if (Status != axle_ok)
    raise(Status, axle_message());
}

Code::Code(const nb::bytes &File) { check(axle_load_bytes(File.c_str(), File.size(), &Loaded)); }

Code::~Code() {
  const nb::gil_scoped_release Released;
  axle_unload(Loaded);
}

Launcher::Launcher(nb::handle Owner, std::size_t Index, const nb::list &Packers,
                   const nb::list &Unpackers, const nb::list &Elements)
    : Owner(nb::borrow(Owner)), Kernel(axle_kernel_at(nb::cast<Code &>(Owner).Loaded, Index)),
      Packers(itemsOf(Packers)), Unpackers(itemsOf(Unpackers)), Elements(itemsOf(Elements)) {}

nb::list Launcher::infer(const nb::list &Arguments) const {
  std::vector<axle_array> Passed(Kernel->parameter_count), Results(Kernel->result_count);
  for (std::size_t I = 0; I < Passed.size(); ++I) {
    const axle_parameter &P = Kernel->parameters[I];
    const nb::object Given = Arguments[I];
    axle_array &A = Passed[I];
    if (P.access == axle_value) {
      A = valueIn(Given);
      continue;
    }
    A.element_size = static_cast<int>(P.type.size);
    A.rank = P.rank;
    std::uint64_t Count = 1;
    for (int Axis = P.rank - 1; Axis >= 0; --Axis) {
      A.strides[Axis] = static_cast<std::int64_t>(Count);
      Count *= A.extents[Axis] = nb::cast<std::int64_t>(Given[Axis]);
    }
  }
  check(unlocked(
      [&] { return axle_infer(Kernel, nullptr, Passed.data(), Results.data(), nullptr); }));
  nb::list Shapes;
  for (const axle_array &Each : Results)
    Shapes.append(shapeOf(Each));
  return Shapes;
}

nb::object Dispatcher::run(nb::handle Self, const nb::tuple &Arguments, Purpose Wanted,
                           nb::handle Stream, nb::handle Like) {
  for (std::size_t I = 0; Wanted == Purpose::Call && I < Arguments.size(); ++I)
    if (const Library *Its = Library::of(Arguments[I])) {
      if (!Its->Caller.is_none() && Stream.is_none())
        return Its->Caller(Self, Arguments);
      break;
    }

  Call Current(Self, Arguments, Stream);
  Current.readArguments();
  const nb::tuple Key = Current.key();
  nb::object Chosen = nb::borrow(PyDict_GetItemWithError(Known.ptr(), Key.ptr()));
  if (!Chosen && PyErr_Occurred())
    throw nb::python_error();
  if (!Chosen)
    Known[Key] = Chosen = Self.attr("_resolve")(Key);
  if (Wanted == Purpose::Resolve)
    return Chosen;

  if (!Current.isLed())
    Current.leadWith(Like.is_none() ? nb::object(sibling("_libraries").attr("HOST")) : Like);
  Current.bind(nb::cast<const Launcher &>(Chosen));
  if (Wanted == Purpose::Describe)
    return Current.describe();
  return Current.launch(Wanted == Purpose::CallKeepingValues);
}

} // namespace axle::python
