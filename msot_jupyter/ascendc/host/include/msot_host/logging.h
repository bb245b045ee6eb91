// The host's logs. Only warnings and errors are printed.
#pragma once
#include <cstdio>

#define MSOT_LOG(format, ...) (void)std::fprintf(stderr, format "\n", ##__VA_ARGS__)
#define ASC_CPU_LOG_ERROR(...) MSOT_LOG("[ERROR] " __VA_ARGS__)
#define ASC_CPU_LOG_WARNING(...) MSOT_LOG("[WARNING] " __VA_ARGS__)
#define ASC_CPU_LOG_INFO(...) ((void)0)
#define ASC_CPU_LOG_DEBUG(...) ((void)0)

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_NULL, DLOG_EVENT = 16 };
enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };
enum { OP = 63 };  // the module that logs
inline int AlogCheckDebugLevel(int, int level) { return level == DLOG_WARN || level == DLOG_ERROR; }
#define AlogRecord(module, type, level, ...) (std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))
// A repository's CMake files define these.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif
// The same text is always logged too.
#define REPORT_INNER_ERR_MSG(...) ((void)0)
