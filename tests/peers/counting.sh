# shellcheck shell=sh
# What compare-cost and compare-camera share: building for the do-nothing driver, and counting on it.

# build NAME LEVEL: builds the driver, NAME.c and each NAME_* program into a folder, and sets $out to it.
# Rust gets the optimisation level, 3 or z, and C gets -O2 or -Os.
build() {
    out=$PWD/target/level-$2
    mkdir -p "$out"
    # ocl links to functions that it never calls here.
    grep -ho '^cl[A-Z][A-Za-z0-9]*' /usr/include/CL/cl.h /usr/include/CL/cl_gl.h | sort -u |
        sed 's/.*/__attribute__((weak)) void &(void) { __builtin_trap(); }/' >"$out/unused.c"
    cc -O2 -shared -fPIC -Wl,-soname,libOpenCL.so.1 null_driver.c "$out/unused.c" -o "$out/libOpenCL.so.1"
    ln -sf libOpenCL.so.1 "$out/libOpenCL.so"
    cc "$([ "$2" = z ] && echo -Os || echo -O2)" "$1.c" -L"$out" -lOpenCL -o "$out/$1_c"
    CARGO_PROFILE_RELEASE_OPT_LEVEL=$2 RUSTFLAGS="-L$out" \
        cargo build --quiet --release --locked --target-dir "$out" --bin "$1_*"
    for source in "src/bin/$1"_*.rs; do cp "$out/release/$(basename "$source" .rs)" "$out"; done
}

# profile [OPTION...] PROGRAM ARGUMENT...: runs it under callgrind, which writes $out/profile.
profile() {
    LD_LIBRARY_PATH=$out LD_PRELOAD=libOpenCL.so.1 valgrind --quiet --tool=callgrind \
        --compress-strings=no --compress-pos=no --callgrind-out-file="$out/profile" "$@" >/dev/null
}

# totals FILE: a profile's instructions outside the driver, OpenCL calls, allocations and blocking waits.
totals() {
    awk '/^ob=/ { inside = /libOpenCL/ }
         /^cfn=/ { callee = substr($0, 5) }
         /^calls=/ { n = substr($1, 7); if (!inside && callee ~ /^(cl[A-Z]|null_)/) calls += n
                     if (callee ~ /^(malloc|calloc|realloc)$/) allocations += n
                     if (callee == "blocking_wait") waits += n; getline; next }
         /^[0-9]/ && !inside { instructions += $2 }
         END { print instructions, calls + 0, allocations + 0, waits + 0 }' "$1"
}

# each_round PROGRAM ARGUMENT...: those totals for one round, from 3,000 rounds less 1,000. The number
# of rounds is the program's last argument.
each_round() {
    profile "$@" 1000 && few=$(totals "$out/profile") || return
    profile "$@" 3000 && many=$(totals "$out/profile") || return
    echo "$few $many" | awk '{ for (i = 1; i <= 4; i++) printf "%.0f ", ($(i + 4) - $i) / 2000; print "" }'
}
