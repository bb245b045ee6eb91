// The bounds-checked C functions that CANN's headers bring with them.
#pragma once
#include <cerrno>
#include <cstdio>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memmove_s(void* to, size_t room, const void* from, size_t count) {
  if (!to || !from) return EINVAL;
  return count > room ? ERANGE : (std::memmove(to, from, count), EOK);
}
inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t count) { return memmove_s(to, room, from, count); }
inline errno_t strcpy_s(char* to, size_t room, const char* from) { return memmove_s(to, room, from, std::strlen(from) + 1); }
inline errno_t memset_s(void* to, size_t room, int value, size_t count) {
  if (!to) return EINVAL;
  std::memset(to, value, count > room ? room : count);
  return count > room ? ERANGE : EOK;
}
#define sprintf_s(to, room, ...) snprintf(to, room, __VA_ARGS__)
#define snprintf_s(to, room, count, ...) snprintf(to, room, __VA_ARGS__)
