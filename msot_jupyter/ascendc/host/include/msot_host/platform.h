// The chosen chip, as host code sees it. The figures come from hardware/, by way of host/chip_figures.py.
#pragma once
#include <cstdint>
#include <map>
#include <string>

namespace msot_host {
inline uint64_t figure(const char* name) { return msot::ask("chip_figure", name); }
inline uint64_t capacity(int memory) {
  const char* names[] = {"L0A", "L0B", "L0C", "L1", "L2", "UB", "HBM", "FB", "BT"};
  return memory < 9 ? figure(names[memory]) : 0;
}
inline const char* chip_name() { return reinterpret_cast<const char*>(msot::ask("chip_name")); }
}  // namespace msot_host

namespace fe {
enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

struct PlatFormInfos {
  uint32_t GetCoreNum() const { return msot_host::figure("vector_cores"); }
  uint32_t GetCoreNumByType(const std::string& type) const {
    return msot_host::figure(type == "VectorCore" ? "vector_cores" : "cube_cores");
  }
  void GetLocalMemSize(LocalMemType memory, uint64_t& size) const { size = msot_host::capacity(int(memory)); }
  bool GetPlatformRes(const std::string&, const std::string& key, std::string& value) const {
    auto text = reinterpret_cast<const char*>(msot::ask("platform_entry", key.c_str()));
    return text && (value = text, true);
  }
  bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
    return GetPlatformRes(section, key, value);
  }
};
inline PlatFormInfos chosen_platform;
}  // namespace fe

enum class NpuArch : uint32_t {
  DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3510 = 3510, DAV_RESV = 0xFFFF
};

namespace platform_ascendc {
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion {
  ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950, ASCEND910_93, RESERVED_VERSION = 99999
};
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* = nullptr) {}
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  uint32_t GetCoreNumAic() const { return msot_host::figure("cube_cores"); }
  uint32_t GetCoreNumAiv() const { return msot_host::figure("vector_cores"); }
  uint32_t GetCoreNumVector() const { return 0; }  // Only the 310P has such cores.
  uint32_t GetVecRegLen() const { return 256; }
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
  NpuArch GetCurNpuArch() const { return NpuArch::DAV_2201; }
  uint32_t GetLibApiWorkSpaceSize() const { return msot_host::figure("system_workspace"); }
  void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192 << int(size); }
  void GetCoreMemSize(const CoreMemType& memory, uint64_t& size) const {
    size = msot_host::capacity(int(memory)) - (memory == CoreMemType::UB ? reserved_ : 0);
  }
  void GetCoreMemBw(const CoreMemType& memory, uint64_t& bytes_per_cycle) const {
    bytes_per_cycle = memory == CoreMemType::L2 ? msot_host::figure("L2_rate")
                      : memory == CoreMemType::HBM ? msot_host::figure("HBM_rate") : 0;
  }
  // A block of a mixed kernel is a cube core with its vector cores.
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    if (cube_cores == 0 || vector_cores < cube_cores) return slices;
    uint32_t per_block = vector_cores / cube_cores;
    return (slices + per_block - 1) / per_block;
  }
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    return CalcTschNumBlocks(slices, cube_cores, vector_cores);
  }

 private:
  uint64_t reserved_ = 0;
};

struct PlatformAscendCManager {
  // The launch's chip answers, whatever the name, as the kernel will run on that one.
  static PlatformAscendC* GetInstance(const char* = nullptr) {
    static PlatformAscendC platform;
    return &platform;
  }
};
}  // namespace platform_ascendc
