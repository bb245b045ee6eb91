// The open operator repositories' integer rounding. A zero divisor gives the number back.
#pragma once

namespace Ops::Base {
template <class T> T FloorDiv(T number, T divisor) { return divisor == 0 ? number : number / divisor; }
template <class T> T CeilDiv(T number, T divisor) {
  return divisor == 0 ? number : number / divisor + (number % divisor != 0 && (number > 0) == (divisor > 0));
}
template <class T> T FloorAlign(T number, T unit) { return FloorDiv(number, unit) * unit; }
template <class T> T CeilAlign(T number, T unit) { return CeilDiv(number, unit) * unit; }
}  // namespace Ops::Base
