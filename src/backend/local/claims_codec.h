#pragma once

#include "backend/local/run_claims.h"
#include "base/value.h"

// Turns a run's claims into JSON and back. Runs of different versions share a host, so a field may be added,
// but none may change.
namespace onward {

Fields encode_claims(const RunClaims& run);

// Another user may have written the fields. Any that is missing or malformed counts as empty, and every
// amount is bounded. The priority has no id.
RunClaims decode_claims(const Fields& fields);

// These return one field in the same way.
std::string untrusted_text(const Fields& fields, std::string_view name);
uint64_t untrusted_number(const Fields& fields, std::string_view name, uint64_t most);

}  // namespace onward
