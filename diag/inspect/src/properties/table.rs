//! The table. A row is the key, a label, the type, any unit, and any versions or extensions of
//! which one is needed.

use super::constants::*;
use super::names::*;
use super::{Group, Kind::*, Property, Unit::*};

macro_rules! table {
    ($($title:literal { $($key:ident $label:literal [$kind:expr] $(in [$unit:expr])? $(needs $needs:literal)?;)* })*) => {
        &[$(Group {
            title: $title,
            properties: &[$(Property {
                key: $key,
                name: stringify!($key),
                label: $label,
                kind: $kind,
                unit: [$($unit,)? Plain][0],
                needs: concat!($($needs)?),
            }),*],
        }),*]
    };
}

/// What a loader says about itself.
pub const LOADER: &[Group] = table! {
    "Loader" {
        CL_ICDL_NAME "Name" [Text];
        CL_ICDL_VENDOR "Vendor" [Text];
        CL_ICDL_VERSION "Version" [Text];
        CL_ICDL_OCL_VERSION "API level" [Text];
    }
};

/// A platform's properties.
pub const PLATFORM: &[Group] = table! {
    "Platform" {
        CL_PLATFORM_NAME "Name" [Text];
        CL_PLATFORM_VENDOR "Vendor" [Text];
        CL_PLATFORM_VERSION "Version" [Text];
        CL_PLATFORM_PROFILE "Profile" [Text];
        CL_PLATFORM_EXTENSIONS "Extensions" [Words(' ')];
        CL_PLATFORM_EXTENSIONS_WITH_VERSION "Extension versions"
            [NamedVersions] needs "3.0 cl_khr_extended_versioning";
        CL_PLATFORM_NUMERIC_VERSION "Version number"
            [PackedVersion] needs "3.0 cl_khr_extended_versioning";
        CL_PLATFORM_ICD_SUFFIX_KHR "Suffix of its functions" [Text] needs "cl_khr_icd";
        CL_PLATFORM_MAX_KEYS_AMD "Most metadata keys" [Size] needs "cl_amd_object_metadata";
        CL_PLATFORM_HOST_TIMER_RESOLUTION "Host timer tick" [Ulong] in [Of("ns")] needs "2.1";
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR "Importable memory"
            [Choices(4, MEMORY_HANDLES)] needs "cl_khr_external_memory";
        CL_PLATFORM_SEMAPHORE_TYPES_KHR "Semaphores"
            [Choices(4, SEMAPHORES)] needs "cl_khr_semaphore";
        CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR "Importable semaphores"
            [Choices(4, SEMAPHORE_HANDLES)] needs "cl_khr_external_semaphore";
        CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR "Exportable semaphores"
            [Choices(4, SEMAPHORE_HANDLES)] needs "cl_khr_external_semaphore";
    }
};

/// A device's properties.
pub const DEVICE: &[Group] = table! {
    "Identity" {
        CL_DEVICE_NAME "Name" [Text];
        CL_DEVICE_VENDOR "Vendor" [Text];
        CL_DEVICE_VENDOR_ID "Vendor number" [Id];
        CL_DEVICE_VERSION "Version" [Text];
        CL_DEVICE_NUMERIC_VERSION "Version number"
            [PackedVersion] needs "3.0 cl_khr_extended_versioning";
        CL_DRIVER_VERSION "Driver version" [Text];
        CL_DEVICE_TYPE "Type" [Flags(DEVICE_TYPES)];
        CL_DEVICE_PROFILE "Profile" [Text];
        CL_DEVICE_AVAILABLE "Available" [Bool];
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED "Conformance suite passed" [Text] needs "3.0";
        CL_DEVICE_UUID_KHR "UUID" [Identifier(&[4, 2, 2, 2, 6])] needs "cl_khr_device_uuid";
        CL_DRIVER_UUID_KHR "Driver UUID" [Identifier(&[4, 2, 2, 2, 6])] needs "cl_khr_device_uuid";
        CL_DEVICE_LUID_VALID_KHR "LUID is valid" [Bool] needs "cl_khr_device_uuid";
        CL_DEVICE_LUID_KHR "LUID" [Identifier(&[2, 6])] needs "cl_khr_device_uuid";
        CL_DEVICE_NODE_MASK_KHR "Node mask" [Id] needs "cl_khr_device_uuid";
        CL_DEVICE_PCI_BUS_INFO_KHR "PCI address" [PciAddress] needs "cl_khr_pci_bus_info";
        CL_DEVICE_CORE_TEMPERATURE_ALTERA "Core temperature"
            [Uint] in [Of("°C")] needs "cl_altera_device_temperature";
    }
    "Compiler" {
        CL_DEVICE_COMPILER_AVAILABLE "Has a compiler" [Bool];
        CL_DEVICE_LINKER_AVAILABLE "Has a linker" [Bool] needs "1.2";
        CL_DEVICE_OPENCL_C_VERSION "OpenCL C" [Text] needs "1.1";
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR "OpenCL C version number"
            [PackedVersion] needs "cl_khr_extended_versioning";
        CL_DEVICE_OPENCL_C_ALL_VERSIONS "OpenCL C versions" [NamedVersions] needs "3.0";
        CL_DEVICE_OPENCL_C_FEATURES "OpenCL C features" [NamedVersions] needs "3.0";
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT "C++ for OpenCL"
            [PackedVersion] needs "cl_ext_cxx_for_opencl";
        CL_DEVICE_IL_VERSION "Intermediate languages" [Words(' ')] needs "2.1 cl_khr_il_program";
        CL_DEVICE_ILS_WITH_VERSION "Their versions"
            [NamedVersions] needs "3.0 cl_khr_extended_versioning";
        CL_DEVICE_SPIR_VERSIONS "SPIR" [Words(' ')] needs "cl_khr_spir";
        CL_DEVICE_BUILT_IN_KERNELS "Built-in kernels" [Words(';')] needs "1.2";
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION "Built-in kernel versions"
            [NamedVersions] needs "3.0 cl_khr_extended_versioning";
    }
    "Work" {
        CL_DEVICE_MAX_COMPUTE_UNITS "Compute units" [Uint];
        CL_DEVICE_MAX_CLOCK_FREQUENCY "Top clock" [Uint] in [Of("MHz")];
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS "Dimensions" [Uint];
        CL_DEVICE_MAX_WORK_ITEM_SIZES "Largest group, by dimension" [Sizes];
        CL_DEVICE_MAX_WORK_GROUP_SIZE "Largest group" [Size];
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE "Best multiple for a group" [Size] needs "3.0";
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE "Best multiple for a plain kernel" [Size];
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT "Uneven groups" [Bool] needs "3.0";
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT "Group collectives" [Bool] needs "3.0";
        CL_DEVICE_MAX_NUM_SUB_GROUPS "Most sub-groups" [Uint] needs "2.1";
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS "Sub-groups progress alone"
            [Bool] needs "2.1";
        CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR "Named barriers"
            [Uint] needs "cl_khr_subgroup_named_barrier";
        CL_DEVICE_EXECUTION_CAPABILITIES "Runs" [Flags(EXECUTION)];
        CL_DEVICE_MAX_PARAMETER_SIZE "Room for arguments" [Size] in [Bytes];
        CL_DEVICE_PRINTF_BUFFER_SIZE "Room for printf" [Size] in [Bytes] needs "1.2";
    }
    "Partitioning" {
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES "Most sub-devices" [Uint] needs "1.2";
        CL_DEVICE_PARTITION_PROPERTIES "Ways to split"
            [Choices(size_of::<usize>(), PARTITIONS)] needs "1.2";
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN "Domains to split by" [Flags(DOMAINS)] needs "1.2";
        CL_DEVICE_PARTITION_TYPES_EXT "Ways to split (fission)"
            [Choices(8, PARTITIONS)] needs "cl_ext_device_fission";
        CL_DEVICE_AFFINITY_DOMAINS_EXT "Domains to split by (fission)"
            [Choices(8, FISSION_DOMAINS)] needs "cl_ext_device_fission";
    }
    "Arithmetic" {
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR "Preferred char width" [Uint];
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR "Native char width" [Uint] needs "1.1";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT "Preferred short width" [Uint];
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT "Native short width" [Uint] needs "1.1";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT "Preferred int width" [Uint];
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT "Native int width" [Uint] needs "1.1";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG "Preferred long width" [Uint];
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG "Native long width" [Uint] needs "1.1";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF "Preferred half width" [Uint] needs "1.1";
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF "Native half width" [Uint] needs "1.1";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT "Preferred float width" [Uint];
        CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT "Native float width" [Uint] needs "1.1";
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE "Preferred double width" [Uint];
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE "Native double width" [Uint] needs "1.1";
        CL_DEVICE_HALF_FP_CONFIG "Halves" [Flags(FLOATS)] needs "cl_khr_fp16";
        CL_DEVICE_SINGLE_FP_CONFIG "Floats" [Flags(SINGLE_FLOATS)];
        CL_DEVICE_DOUBLE_FP_CONFIG "Doubles"
            [Flags(FLOATS)] needs "1.2 cl_khr_fp64 cl_amd_fp64 cl_APPLE_fp64_basic_ops";
    }
    "Atomics" {
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES "Orders and scopes" [Flags(ATOMICS)] needs "3.0";
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES "Fences" [Flags(ATOMICS)] needs "3.0";
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT "Best alignment in SVM"
            [Uint] in [Bytes] needs "2.0";
        CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT "Best alignment in global memory"
            [Uint] in [Bytes] needs "2.0";
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT "Best alignment in local memory"
            [Uint] in [Bytes] needs "2.0";
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT "On halves"
            [Flags(FLOAT_ATOMICS)] needs "cl_ext_float_atomics";
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT "On floats"
            [Flags(FLOAT_ATOMICS)] needs "cl_ext_float_atomics";
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT "On doubles"
            [Flags(FLOAT_ATOMICS)] needs "cl_ext_float_atomics";
        CL_DEVICE_MAX_ATOMIC_COUNTERS_EXT "Counters"
            [Uint] needs "cl_ext_atomic_counters_32 cl_ext_atomic_counters_64";
    }
    "Memory" {
        CL_DEVICE_GLOBAL_MEM_SIZE "Global memory" [Ulong] in [Bytes];
        CL_DEVICE_MAX_MEM_ALLOC_SIZE "Largest buffer" [Ulong] in [Bytes];
        CL_DEVICE_ERROR_CORRECTION_SUPPORT "Corrects errors" [Bool];
        CL_DEVICE_HOST_UNIFIED_MEMORY "Shared with the host" [Bool] needs "1.1";
        CL_DEVICE_ADDRESS_BITS "Address size" [Uint] in [Of("bits")];
        CL_DEVICE_ENDIAN_LITTLE "Little-endian" [Bool];
        CL_DEVICE_MEM_BASE_ADDR_ALIGN "Sub-buffer alignment" [Uint] in [Of("bits")];
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE "Alignment for any type" [Uint] in [Bytes];
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE "Cache" [Choice(CACHES)];
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE "Cache size" [Ulong] in [Bytes];
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE "Cache line" [Uint] in [Bytes];
        CL_DEVICE_LOCAL_MEM_TYPE "Local memory is" [Choice(LOCAL_MEMORIES)];
        CL_DEVICE_LOCAL_MEM_SIZE "Local memory" [Ulong] in [Bytes];
        CL_DEVICE_MAX_CONSTANT_ARGS "Most constant buffers" [Uint];
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE "Largest constant buffer" [Ulong] in [Bytes];
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE "Largest global variable" [Size] in [Bytes] needs "2.0";
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE "Fast room for global variables"
            [Size] in [Bytes] needs "2.0";
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT "Generic address space" [Bool] needs "3.0";
        CL_DEVICE_SVM_CAPABILITIES "Shared virtual memory" [Flags(SVM)] needs "2.0 cl_amd_svm";
    }
    "Images" {
        CL_DEVICE_IMAGE_SUPPORT "Has images" [Bool];
        CL_DEVICE_IMAGE2D_MAX_WIDTH "Widest 2D image" [Size] in [Of("pixels")];
        CL_DEVICE_IMAGE2D_MAX_HEIGHT "Tallest 2D image" [Size] in [Of("pixels")];
        CL_DEVICE_IMAGE3D_MAX_WIDTH "Widest 3D image" [Size] in [Of("pixels")];
        CL_DEVICE_IMAGE3D_MAX_HEIGHT "Tallest 3D image" [Size] in [Of("pixels")];
        CL_DEVICE_IMAGE3D_MAX_DEPTH "Deepest 3D image" [Size] in [Of("pixels")];
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE "Longest 1D image over a buffer"
            [Size] in [Of("pixels")] needs "1.2";
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE "Longest image array" [Size] needs "1.2";
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT "Start alignment over a buffer"
            [Uint] in [Of("pixels")] needs "2.0 cl_khr_image2d_from_buffer";
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT "Pitch alignment over a buffer"
            [Uint] in [Of("pixels")] needs "2.0 cl_khr_image2d_from_buffer";
        CL_DEVICE_MAX_SAMPLERS "Samplers in a kernel" [Uint];
        CL_DEVICE_MAX_READ_IMAGE_ARGS "Images that a kernel reads" [Uint];
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS "Images that a kernel writes" [Uint];
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS "Images that it reads and writes" [Uint] needs "2.0";
    }
    "Pipes" {
        CL_DEVICE_PIPE_SUPPORT "Has pipes" [Bool] needs "3.0";
        CL_DEVICE_MAX_PIPE_ARGS "Pipes in a kernel" [Uint] needs "2.0";
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS "Reservations at once" [Uint] needs "2.0";
        CL_DEVICE_PIPE_MAX_PACKET_SIZE "Largest packet" [Uint] in [Bytes] needs "2.0";
    }
    "Queues" {
        CL_DEVICE_QUEUE_PROPERTIES "Queues" [Flags(QUEUES)];
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES "Host queues" [Flags(QUEUES)] needs "2.0";
        CL_DEVICE_PROFILING_TIMER_RESOLUTION "Profiling tick" [Size] in [Of("ns")];
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES "Enqueueing from kernels"
            [Flags(DEVICE_QUEUES)] needs "3.0";
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES "Device queues" [Flags(QUEUES)] needs "2.0";
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE "Best device queue size"
            [Uint] in [Bytes] needs "2.0";
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE "Largest device queue" [Uint] in [Bytes] needs "2.0";
        CL_DEVICE_MAX_ON_DEVICE_QUEUES "Most device queues" [Uint] needs "2.0";
        CL_DEVICE_MAX_ON_DEVICE_EVENTS "Most device events" [Uint] needs "2.0";
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR "Command buffers"
            [Flags(COMMAND_BUFFERS)] needs "cl_khr_command_buffer";
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR "Their queues must have"
            [Flags(QUEUES)] needs "cl_khr_command_buffer";
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR "Changeable in a recorded launch"
            [Flags(MUTABLE_FIELDS)] needs "cl_khr_command_buffer_mutable_dispatch";
        CL_DEVICE_TERMINATE_CAPABILITY_KHR_1x "Can terminate (1.x)"
            [Flags(TERMINATION)] needs "cl_khr_terminate_context";
        CL_DEVICE_TERMINATE_CAPABILITY_KHR "Can terminate"
            [Flags(TERMINATION)] needs "cl_khr_terminate_context";
    }
    "Sharing" {
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC "Prefers that users synchronise" [Bool] needs "1.2";
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR "Importable memory"
            [Choices(4, MEMORY_HANDLES)] needs "cl_khr_external_memory";
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR "Imported as linear images"
            [Choices(4, MEMORY_HANDLES)] needs "cl_khr_external_memory";
        CL_DEVICE_SEMAPHORE_TYPES_KHR "Semaphores"
            [Choices(4, SEMAPHORES)] needs "cl_khr_semaphore";
        CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR "Importable semaphores"
            [Choices(4, SEMAPHORE_HANDLES)] needs "cl_khr_external_semaphore";
        CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR "Exportable semaphores"
            [Choices(4, SEMAPHORE_HANDLES)] needs "cl_khr_external_semaphore";
    }
    "NVIDIA" {
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV "Compute capability, major"
            [Uint] needs "cl_nv_device_attribute_query";
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV "Compute capability, minor"
            [Uint] needs "cl_nv_device_attribute_query";
        CL_DEVICE_PCI_DOMAIN_ID_NV "PCI domain" [Uint] needs "cl_nv_device_attribute_query";
        CL_DEVICE_PCI_BUS_ID_NV "PCI bus" [Uint] needs "cl_nv_device_attribute_query";
        CL_DEVICE_PCI_SLOT_ID_NV "PCI slot" [Uint] needs "cl_nv_device_attribute_query";
        CL_DEVICE_WARP_SIZE_NV "Warp size" [Uint] needs "cl_nv_device_attribute_query";
        CL_DEVICE_REGISTERS_PER_BLOCK_NV "Registers for a group"
            [Uint] needs "cl_nv_device_attribute_query";
        CL_DEVICE_INTEGRATED_MEMORY_NV "Integrated memory"
            [Bool] needs "cl_nv_device_attribute_query";
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV "Watchdog limits kernels"
            [Bool] needs "cl_nv_device_attribute_query";
        CL_DEVICE_GPU_OVERLAP_NV "Copies while computing"
            [Bool] needs "cl_nv_device_attribute_query";
        CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV "Copy engines"
            [Uint] needs "cl_nv_device_attribute_query";
    }
    "AMD" {
        CL_DEVICE_BOARD_NAME_AMD "Board" [Text] needs "cl_amd_device_attribute_query";
        CL_DEVICE_PCIE_ID_AMD "PCI device number" [Id] needs "cl_amd_device_attribute_query";
        CL_DEVICE_TOPOLOGY_AMD "PCI address" [AmdTopology] needs "cl_amd_device_attribute_query";
        CL_DEVICE_GFXIP_MAJOR_AMD "Graphics generation, major"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_GFXIP_MINOR_AMD "Graphics generation, minor"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD "SIMDs in a compute unit"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_SIMD_WIDTH_AMD "SIMD width" [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD "SIMD instruction width"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_WAVEFRONT_WIDTH_AMD "Wavefront size" [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD "Best group"
            [Size] needs "cl_amd_device_attribute_query";
        CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD "Largest group"
            [Size] needs "cl_amd_device_attribute_query";
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD "Free memory, and largest block"
            [Sizes] in [Of("KiB")] needs "cl_amd_device_attribute_query";
        CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD "Memory channels"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD "Banks in a channel"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD "Bank width"
            [Uint] in [Bytes] needs "cl_amd_device_attribute_query";
        CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD "Local memory in a compute unit"
            [Uint] in [Bytes] needs "cl_amd_device_attribute_query";
        CL_DEVICE_LOCAL_MEM_BANKS_AMD "Local memory banks"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD "Best constant buffer"
            [Size] in [Bytes] needs "cl_amd_device_attribute_query";
        CL_DEVICE_PROFILING_TIMER_OFFSET_AMD "Profiling clock's offset"
            [Ulong] in [Of("ns")] needs "cl_amd_device_attribute_query";
        CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD "Thread tracing"
            [Bool] needs "cl_amd_device_attribute_query";
        CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD "Asynchronous queues"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD "Real-time queues"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD "Real-time compute units"
            [Uint] needs "cl_amd_device_attribute_query";
        CL_DEVICE_NUM_P2P_DEVICES_AMD "Peers for direct copies"
            [Uint] needs "cl_amd_copy_buffer_p2p";
        CL_DEVICE_P2P_DEVICES_AMD "Their handles" [Handles] needs "cl_amd_copy_buffer_p2p";
    }
    "Intel" {
        CL_DEVICE_IP_VERSION_INTEL "Graphics version"
            [PackedVersion] needs "cl_intel_device_attribute_query";
        CL_DEVICE_ID_INTEL "Device number" [Uint] needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_SLICES_INTEL "Slices" [Uint] needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL "Sub-slices in a slice"
            [Uint] needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL "Execution units in a sub-slice"
            [Uint] needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL "Threads in an execution unit"
            [Uint] needs "cl_intel_device_attribute_query";
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL "Matrix instructions"
            [Flags(INTEL_FEATURES)] needs "cl_intel_device_attribute_query";
        CL_DEVICE_SUB_GROUP_SIZES_INTEL "Sub-group sizes"
            [Sizes] needs "cl_intel_required_subgroup_size";
        CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL "Queue families"
            [IntelQueueFamilies] needs "cl_intel_command_queue_families";
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL "Unified host memory"
            [Flags(USM)] needs "cl_intel_unified_shared_memory";
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL "Unified device memory"
            [Flags(USM)] needs "cl_intel_unified_shared_memory";
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL "Memory shared with this device"
            [Flags(USM)] needs "cl_intel_unified_shared_memory";
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL "Memory shared across devices"
            [Flags(USM)] needs "cl_intel_unified_shared_memory";
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL "Ordinary system memory"
            [Flags(USM)] needs "cl_intel_unified_shared_memory";
        CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL "Widest planar YUV image"
            [Size] in [Of("pixels")] needs "cl_intel_planar_yuv";
        CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL "Tallest planar YUV image"
            [Size] in [Of("pixels")] needs "cl_intel_planar_yuv";
        CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL "Sets of APIs shared at once"
            [Uint] needs "cl_intel_simultaneous_sharing";
        CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL "Those sets"
            [Sets(INTEROPS)] needs "cl_intel_simultaneous_sharing";
        CL_DEVICE_ME_VERSION_INTEL "Motion estimation version"
            [Uint] needs "cl_intel_advanced_motion_estimation";
        CL_DEVICE_AVC_ME_VERSION_INTEL "AVC motion estimation version"
            [Uint] needs "cl_intel_device_side_avc_motion_estimation";
        CL_DEVICE_AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL "It allows samplers"
            [Bool] needs "cl_intel_device_side_avc_motion_estimation";
        CL_DEVICE_AVC_ME_SUPPORTS_PREEMPTION_INTEL "It allows pre-emption"
            [Bool] needs "cl_intel_device_side_avc_motion_estimation";
    }
    "Arm" {
        CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM "Cores present, a bit each" [Ulong] needs "cl_arm_core_id";
        CL_DEVICE_JOB_SLOTS_ARM "Job slots, a bit each" [Uint] needs "cl_arm_job_slot_selection";
        CL_DEVICE_SVM_CAPABILITIES_ARM "Shared virtual memory"
            [Flags(SVM)] needs "cl_arm_shared_virtual_memory";
        CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM "Scheduling controls"
            [Flags(ARM_SCHEDULING)] needs "cl_arm_scheduling_controls";
        CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM "Register counts"
            [Uints] needs "cl_arm_scheduling_controls";
        CL_DEVICE_MAX_WARP_COUNT_ARM "Most warps in a core"
            [Uint] needs "cl_arm_scheduling_controls";
        CL_DEVICE_CONTROLLED_TERMINATION_CAPABILITIES_ARM "Controlled termination"
            [Flags(ARM_TERMINATION)] needs "cl_arm_controlled_kernel_termination";
    }
    "Qualcomm" {
        CL_DEVICE_PAGE_SIZE_QCOM "Page size" [Size] in [Bytes] needs "cl_qcom_ext_host_ptr";
        CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM "Padding for external memory"
            [Size] in [Bytes] needs "cl_qcom_ext_host_ptr";
    }
    "Extensions" {
        CL_DEVICE_EXTENSIONS "Names" [Words(' ')];
        CL_DEVICE_EXTENSIONS_WITH_VERSION "Versions"
            [NamedVersions] needs "3.0 cl_khr_extended_versioning";
    }
};
