#include "backend/local/claims_codec.h"

#include <algorithm>

#include "base/unicode.h"
#include "spec/spec.h"

namespace onward {
namespace {

// These bounds keep the sums over all runs from overflowing.
constexpr uint64_t kMaxClaimedUnits = 1 << 16;
constexpr uint64_t kMaxClaimedBytes = uint64_t{1} << 48;
constexpr uint64_t kMaxClaimedLoad = uint64_t{1} << 40;

uint64_t bounded(const Value& value, uint64_t most) {
  return std::min<uint64_t>(std::max<int64_t>(value.as_integer().value_or(0), 0), most);
}

const Fields& children_named(const Fields& fields, std::string_view name) {
  static const Fields none;
  const Value* value = find_field(fields, name);
  return value ? value->children() : none;
}

Fields encode_allocation(const Allocation& allocation) {
  std::vector<Value> cpus;
  cpus.reserve(allocation.cpus.size());
  for (const uint32_t cpu : allocation.cpus) cpus.push_back(Value::count(cpu));
  std::vector<Fields> gpus;
  gpus.reserve(allocation.gpus.size());
  for (const Gpu& gpu : allocation.gpus) {
    gpus.push_back({{"name", Value::text(gpu.name)},
                    {"uuid", Value::text(gpu.uuid)},
                    {"model", Value::text(gpu.model)},
                    {"memory_bytes", Value::count(gpu.memory_bytes)}});
  }
  return {{"cpu_shares", Value::count(allocation.needs.cpu_shares)},
          {"gpu_shares", Value::count(allocation.needs.gpu_shares.value_or(0))},
          {"memory_bytes", Value::count(allocation.needs.memory_bytes)},
          {"alone", Value::count(static_cast<uint64_t>(allocation.alone))},
          {"cpus", Value::list(std::move(cpus))},
          {"gpus", Value::list_of_maps(std::move(gpus))}};
}

Allocation decode_allocation(const Fields& fields) {
  const auto shares = [&](std::string_view name) {
    return static_cast<uint32_t>(untrusted_number(fields, name, kMaxClaimedUnits * kWhole));
  };
  Allocation allocation{
      {shares("cpu_shares"), shares("gpu_shares"),
       untrusted_number(fields, "memory_bytes", kMaxClaimedBytes)},
      static_cast<Isolation>(untrusted_number(fields, "alone", kIsolationNames.size() - 1))};
  for (const Field& cpu : children_named(fields, "cpus")) {
    allocation.cpus.push_back(static_cast<uint32_t>(bounded(cpu.value, kMaxClaimedUnits)));
  }
  for (const Field& item : children_named(fields, "gpus")) {
    const Fields& gpu = item.value.children();
    allocation.gpus.push_back({untrusted_text(gpu, "name"), untrusted_text(gpu, "uuid"),
                               untrusted_text(gpu, "model"),
                               untrusted_number(gpu, "memory_bytes", kMaxClaimedBytes)});
  }
  return allocation;
}

}  // namespace

std::string untrusted_text(const Fields& fields, std::string_view name) {
  constexpr size_t kMaxBytes = 4096;
  const Value* value = find_field(fields, name);
  return value && value->is(Value::Kind::text) ? valid_utf8(value->spelling().substr(0, kMaxBytes)) : "";
}

uint64_t untrusted_number(const Fields& fields, std::string_view name, uint64_t most) {
  const Value* value = find_field(fields, name);
  return value ? bounded(*value, most) : 0;
}

Fields encode_claims(const RunClaims& run) {
  std::vector<Fields> claims;
  for (const Claim& claim : run.claims) {
    claims.push_back(encode_allocation(claim.allocation));
    claims.back().push_back({"worker", Value::text(claim.worker)});
    claims.back().push_back({"lock", Value::text(claim.lock)});
  }
  Fields fields{{"claims", Value::list_of_maps(std::move(claims))},
                {"load", Value::count(run.priority.load)},
                {"since_us", Value::integer(run.priority.since.time_since_epoch().count())}};
  if (const auto& asked = run.request) {
    Fields request = encode_allocation({asked->needs, asked->alone, asked->cpus, asked->gpus});
    request.push_back({"count", Value::count(asked->count)});
    request.push_back({"load_each", Value::count(asked->load_each)});
    fields.push_back({"request", Value::map(std::move(request))});
  }
  return fields;
}

RunClaims decode_claims(const Fields& fields) {
  RunClaims run;
  for (const Field& item : children_named(fields, "claims")) {
    const Fields& claim = item.value.children();
    run.claims.push_back(
        {untrusted_text(claim, "worker"), decode_allocation(claim), untrusted_text(claim, "lock")});
  }
  run.priority.load = untrusted_number(fields, "load", kMaxClaimedLoad);
  run.priority.since = Instant(Duration(untrusted_number(fields, "since_us", Duration::max().count())));
  if (const Fields& request = children_named(fields, "request"); !request.empty()) {
    Allocation offer = decode_allocation(request);
    run.request = ClaimRequest{offer.needs,
                               offer.alone,
                               static_cast<uint32_t>(untrusted_number(request, "count", kMaxParallel)),
                               untrusted_number(request, "load_each", kMaxClaimedLoad),
                               std::move(offer.cpus),
                               std::move(offer.gpus)};
  }
  return run;
}

}  // namespace onward
