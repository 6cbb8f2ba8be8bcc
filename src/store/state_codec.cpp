#include "store/state_codec.h"

#include <bit>

#include "store/field_types.h"
#include "store/schema.h"

namespace onward {
namespace schema {

// Lists the members of a type that the journal does not hold. It stops compiling if one is left out.
#define ONWARD_MEMBERS(Type, ...) \
  ONWARD_FIELDS(Type) {           \
    auto& [__VA_ARGS__] = it;     \
    field.all(__VA_ARGS__);       \
  }

ONWARD_MEMBERS(JournalPosition, epoch, length, sequence)
ONWARD_MEMBERS(ReadPosition, journal, journal_hash, reports)
ONWARD_MEMBERS(Assignment, ticket, trial)
ONWARD_MEMBERS(WorkerState, added, leaving, gone, has_moved_attempt, last_ticket, open, service_allocation)
ONWARD_MEMBERS(Start, record, spec)
ONWARD_MEMBERS(Retries, failure, oom)
ONWARD_MEMBERS(TuningState::Clone, params, from)
ONWARD_MEMBERS(TuningState, score, halt, ranked_at, params, clone)
ONWARD_MEMBERS(Attempt, filed_trial, filed_number, worker, start, git, retries, status, warming, own_params,
               held, budget, given, saves, highest_saved, marks, damage, result)
ONWARD_MEMBERS(Trial, def, status, cancelling, superseded, reopened_at, reason, decided_at_start, attempts,
               checkpoints, extended_to, tuned)

ONWARD_FIELDS(CommittedCheckpoint) {
  field.all(static_cast<Checkpoint&>(it), it.filed_trial, it.filed_number, it.worker);
}
ONWARD_FIELDS(State) { it.visit_members(field); }

}  // namespace schema

namespace {

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;
template <class T>
concept Pointer = requires {
  typename T::element_type;
};
template <class T>
concept Pair = requires {
  typename T::first_type;
};
template <class T>
concept Container = requires(T items) {
  items.begin();
};

// Each trial starts with one of these.
enum class TrialForm : uint8_t { packed, whole, forgotten };

// The common part of Encoder and Decoder, which lets the schema call them.
template <class Self>
struct Visitor {
  template <class... Types>
  void all(Types&... values) {
    (static_cast<Self*>(this)->visit(values), ...);
  }
  template <class T>
  void operator()(std::string_view /*key*/, T& value) {
    all(value);
  }
  void json(std::string_view /*key*/, std::string& text) { all(text); }
};

class Encoder : public Visitor<Encoder> {
 public:
  explicit Encoder(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  template <class T>
  void visit(const T& value) {
    if constexpr (Number<T>) {
      add_number(static_cast<uint64_t>(value));
    } else if constexpr (std::same_as<T, double>) {
      add_number(std::bit_cast<uint64_t>(value));
    } else if constexpr (Time<T>) {
      visit((value - T{}).count());
    } else if constexpr (std::same_as<T, std::string>) {
      visit(value.size());
      out_ += value;
    } else if constexpr (Boxed<T>) {
      visit(*value);
    } else if constexpr (Optional<T> || Pointer<T>) {
      visit(static_cast<bool>(value));
      if (value) visit(*value);
    } else if constexpr (Pair<T>) {
      all(value.first, value.second);
    } else if constexpr (std::same_as<T, TrialTable>) {
      add_trials(value);
    } else if constexpr (Container<T>) {
      visit(value.size());
      for (const auto& item : value) visit(item);
    } else {
      // The schema serves reading too, so it takes references that are not const.
      schema::fields(*this, const_cast<T&>(value));
    }
  }

  void flush() {
    write_(out_);
    out_.clear();
  }

 private:
  // Writes seven bits to a byte, the lowest first. The eighth bit says that more follow.
  void add_number(uint64_t number) {
    for (; number >= 0x80; number >>= 7) out_ += static_cast<char>(number | 0x80);
    out_ += static_cast<char>(number);
  }

  void add_trials(const TrialTable& trials) {
    visit(trials.size());
    Encoder inner(nullptr);
    for (size_t position = 0; position < trials.size(); ++position) {
      const Trial& trial = trials.peek_at(position);
      const TrialForm form = trials.is_forgotten(position) ? TrialForm::forgotten
                             : TrialTable::can_pack(trial) ? TrialForm::packed
                                                           : TrialForm::whole;
      inner.out_.clear();
      inner.visit(trial);
      all(form, trial.def.id, trial.status, inner.out_);
      if (out_.size() > kMiB) flush();
    }
  }

  std::function<void(std::string_view)> write_;
  std::string out_;
};

// Overwrites values, so one Trial can be decoded into again and again.
class Decoder : public Visitor<Decoder> {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}
  // Decodes a State, whose table of trials takes over `owned`.
  explicit Decoder(std::string* owned) : rest_(*owned), owned_(owned) {}

  template <class T>
  void visit(T& value) {
    if constexpr (Number<T>) {
      value = static_cast<T>(take_number());
    } else if constexpr (std::same_as<T, double>) {
      value = std::bit_cast<double>(take_number());
    } else if constexpr (Time<T>) {
      value = T{} + Duration(take<int64_t>());
    } else if constexpr (std::same_as<T, std::string>) {
      value = take_bytes();
    } else if constexpr (Boxed<T>) {
      value = take<std::decay_t<decltype(*value)>>();
    } else if constexpr (Optional<T>) {
      take<bool>() ? visit(value.emplace()) : value.reset();
    } else if constexpr (Pointer<T>) {
      using Target = std::remove_const_t<typename T::element_type>;
      value = take<bool>() ? std::make_unique<Target>(take<Target>()) : nullptr;
    } else if constexpr (std::same_as<T, TrialTable>) {
      take_trials(value);
    } else if constexpr (requires { value.resize(0); }) {
      value.resize(take_count());
      for (auto& item : value) visit(item);
    } else if constexpr (Container<T>) {
      value.clear();
      for (size_t left = take_count(); left > 0; --left) {
        if constexpr (Pair<typename T::value_type>) {
          visit(value[take<typename T::key_type>()]);
        } else {
          value.insert(value.end(), take<typename T::key_type>());
        }
      }
    } else {
      schema::fields(*this, value);
    }
  }

  template <class T>
  T take() {
    T value{};
    visit(value);
    return value;
  }

 private:
  [[noreturn]] static void fail() { throw cannot_go_on("the state cache ends too soon."); }

  uint64_t take_number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    fail();
  }

  // Returns the number of things that follow, each of which takes at least a byte.
  size_t take_count() {
    const uint64_t count = take_number();
    if (count > rest_.size()) fail();
    return count;
  }

  std::string_view take_bytes() {
    const size_t length = take_count();
    return std::exchange(rest_, rest_.substr(length)).substr(0, length);
  }

  static void unpack(std::string_view bytes, Trial& trial) { Decoder(bytes).visit(trial); }

  void take_trials(TrialTable& trials) {
    const size_t count = take_count();
    const size_t offset = owned_->size() - rest_.size();
    trials.adopt(std::move(*owned_), unpack, count);
    rest_ = trials.bytes().substr(offset);
    while (trials.size() < count) {
      const auto form = take<TrialForm>();
      const auto id = take<TrialId>();
      const auto status = take<Status>();
      const std::string_view bytes = take_bytes();
      if (form == TrialForm::packed) {
        trials.add_packed(id, status, bytes.data() - trials.bytes().data());
      } else {
        unpack(bytes, form == TrialForm::whole ? trials.find_or_add(id) : trials.add_forgotten());
      }
    }
  }

  std::string_view rest_;
  std::string* owned_ = nullptr;
};

}  // namespace

void encode_state(const ReadPosition& position, const State& state,
                  const std::function<void(std::string_view)>& write) {
  Encoder encoder(write);
  encoder.all(position, state);
  encoder.flush();
}

ReadPosition decode_position(std::string_view bytes) { return Decoder(bytes).take<ReadPosition>(); }

State decode_state(std::string bytes) {
  Decoder decoder(&bytes);
  decoder.take<ReadPosition>();
  auto state = decoder.take<State>();
  state.touch_all_workers();
  return state;
}

}  // namespace onward
