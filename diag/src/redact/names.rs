//! Names that identify nobody. All are in lower case, with single spaces between them.

/// Directories that any machine or project may have. Rules read some of them.
const GENERIC: &str = ". .. ~ $home ${home} $origin ${origin} $lib $platform .cache .config .libs \
    .local .venv _build aarch appdata arm bin boot build builddir builds cache cmakefiles data \
    debug deps dev dist driver drivers envs etc examples export glibc-hwcaps home homes include \
    kcache khronos latest layers lib libexec libs local media mnt nix obj odm opencl opt out \
    private proc programdata release relwithdebinfo minsizerel roaming root run sbin scratch share \
    shm site-packages dist-packages snap src srv store stubs sys system syswow sysnative target \
    targets temp test tests tmp user users usr var vendor vendors venv windows x";

/// Directories of that kind whose names hold spaces.
pub const GENERIC_WITH_SPACES: [&str; 5] = [
    "Program Files",
    "Program Files (x86)",
    "Common Files",
    "NVIDIA Corporation",
    "NVIDIA GPU Computing Toolkit",
];

/// Makers, their products and distributions. Accounts and hosts are often named after these.
const PRODUCTS: &str = "adreno amd amdgpu amdgpu-pro anaconda apple beignet clang clover conda \
    cuda debian fedora gallium gcc intel intel-opencl jetson khronos linux llvm llvmpipe mali \
    mambaforge mesa miniconda miniforge nvidia oclgrind oneapi pocl powervr python qualcomm radeon \
    rocm rusticl tegra ubuntu vivante windowsapps wine wsl xilinx xrt";

/// Words of findings and drivers' messages that are common names of accounts and hosts too.
const ORDINARY: &str = "account admin app application compiler compute container cpu default \
    device diag docker error file gpu group guest host kernel library loader localhost machine \
    main node nobody one platform program render runner server service sudo the video work worker";

/// Directories whose subdirectories are named after accounts.
const HOME_PARENTS: &str = "home homes users people";

/// Directories whose entries are files, whatever their names.
const FILE_PARENTS: &str = "bin sbin vendors layers";

const EXTENSIONS: &str = "a bak bat bc bin c cc cfg cl cmd conf cpp csv cu dat db disabled dll \
    dylib exe gz h hpp icd inc inf ini json ko lay lib ll lock log md o old orig pch ptx py rs \
    rules s service sh so sock spv sys tar tmp toml txt xclbin xml yaml yml zip";

/// Trees in which the system chooses every name.
const SYSTEM_TREES: &str = "dev proc sys windows";

/// Trees that packages fill. Anyone with root may add a directory there, under any name.
const PACKAGE_TREES: &str = "bin boot etc lib odm sbin system vendor usr/bin usr/include usr/lib \
    usr/libexec usr/sbin usr/share";

/// Directories and files that distributions put in those trees.
const PACKAGED: &str = "alternatives clc dri drirc.d egl firmware fstab gallium-pipe gconv group \
    locale localtime modprobe.d modules os-release passwd security selinux systemd terminfo udev \
    zoneinfo";

/// Where a product gets a tree of its own.
const INSTALL_ROOTS: [&str; 4] = ["opt", "usr/local", "program files", "program files (x86)"];

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|item| item == name)
}

/// The name without a final version or word size, as in `cuda-12.2` and `lib64`.
fn stem(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '_'));
    // A long run of digits, as in `user20231187`, is more likely someone's number.
    let is_version = name[stem.len()..].split(['.', '-', '_']).all(|number| number.len() <= 2);
    if is_version && !stem.is_empty() { stem } else { name }
}

/// Whether a directory of this name could be anyone's.
pub fn is_generic(name: &str) -> bool {
    let is_target = ["-linux", "-linux-gnu", "-linux-gnueabihf", "-linux-musl", "-windows-msvc"]
        .iter()
        .any(|system| name.ends_with(system))
        && ["x86_64-", "i386-", "i686-", "aarch64-", "arm-", "riscv64-", "powerpc64le-", "sbsa-"]
            .iter()
            .any(|processor| name.starts_with(processor));
    // `user7` and `test2` are particular accounts.
    let is_numbered = ["lib", "system", "syswow", "x", "arm", "aarch"].contains(&stem(name));
    is_target
        || is_numbered
        || is_in(GENERIC, name)
        || GENERIC_WITH_SPACES.iter().any(|generic| generic.eq_ignore_ascii_case(name))
}

pub fn is_product(name: &str) -> bool {
    is_in(PRODUCTS, stem(name)) || name.starts_with("nvidia ") && is_generic(name)
}

/// Whether the word turns up in text that is about nobody.
pub fn is_ordinary(word: &str) -> bool {
    word.len() < 3
        || word.bytes().all(|byte| byte.is_ascii_digit())
        || is_in(ORDINARY, word)
        || is_generic(word)
        || is_in(PRODUCTS, word)
}

pub fn holds_homes(name: &str) -> bool {
    is_in(HOME_PARENTS, stem(name))
}

pub fn holds_files(name: &str) -> bool {
    is_in(FILE_PARENTS, name)
}

/// Whether the name has a file's extension. Any dot will not do: `jane.doe` is a directory.
pub fn has_extension(name: &str) -> bool {
    name.split('.').skip(1).any(|part| {
        let extension = part.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        is_in(EXTENSIONS, &extension.to_lowercase())
    })
}

/// Whether a product's directory belongs right under these, counted from the root.
pub fn is_install_root(parents: &[String]) -> bool {
    parents.len() <= 2 && INSTALL_ROOTS.contains(&parents.join("/").as_str())
}

/// Whether the system or a product chose this name, under these directories counted from the root.
pub fn is_chosen_by_system(parents: &[String], name: &str) -> bool {
    let is_open_to_users = matches!(
        parents,
        [top, next, ..] if top == "dev" && next == "shm" || top == "windows" && next == "temp"
    );
    let starts_with = |trees: &str| {
        (1..=parents.len().min(2)).any(|depth| is_in(trees, stem(&parents[..depth].join("/"))))
    };
    if starts_with(SYSTEM_TREES) {
        return !is_open_to_users;
    }
    if starts_with(PACKAGE_TREES) {
        let is_known = |name: &str| is_product(name) || is_in(PACKAGED, name);
        return is_known(name) || parents.iter().any(|parent| is_known(parent));
    }
    let is_products_root = |at: usize| is_install_root(&parents[..at]) && is_product(&parents[at]);
    (0..parents.len()).any(is_products_root)
}
