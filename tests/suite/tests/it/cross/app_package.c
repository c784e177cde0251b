/* Makes an app package appear at C:\vendor\package, since Wine has none. It is built as the
 * bcryptprimitives.dll beside diag.exe, and answers that program's lookups of the package API. */
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) {
    return RtlGenRandom(bytes, count);
}

static LONG WINAPI list(PCWSTR family, UINT32 *count, PWSTR *names, UINT32 *room, PWSTR text) {
    *count = 1;
    names[0] = lstrcpyW(text, family);
    return ERROR_SUCCESS;
}

static LONG WINAPI locate(PCWSTR name, UINT32 *room, PWSTR path) {
    lstrcpyW(path, L"C:\\vendor\\package");
    return ERROR_SUCCESS;
}

static FARPROC WINAPI look_up(HMODULE module, LPCSTR name) {
    if (!IS_INTRESOURCE(name) && !strcmp(name, "GetPackagesByPackageFamily")) return (FARPROC)list;
    if (!IS_INTRESOURCE(name) && !strcmp(name, "GetPackagePathByFullName")) return (FARPROC)locate;
    return GetProcAddress(module, name);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    char *program = (char *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
    void **imports = (void **)(program + table.VirtualAddress);
    DWORD protection;
    VirtualProtect(imports, table.Size, PAGE_READWRITE, &protection);
    for (size_t index = 0; index < table.Size / sizeof *imports; index++) {
        if (imports[index] == GetProcAddress) imports[index] = look_up;
    }
    return TRUE;
}
