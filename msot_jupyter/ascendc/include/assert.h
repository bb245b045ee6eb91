// Stands in for the C library's header, since Ascend C's assert also takes a message.
#undef assert
#define assert(condition, ...) ((condition) ? (void)0 : (void)::msot::ask("assert", #condition, ##__VA_ARGS__))
