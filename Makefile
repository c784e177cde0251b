.PHONY: run test test-sweeps test-cross test-system test-dist test-asan knockout lint dist

HOST = $(shell rustc -vV | sed -n 's/^host: //p')
TARGET = $(abspath $(or $(CARGO_TARGET_DIR),target))
TOOLS = $(or $(PICOCL_TOOLS),$(HOME)/.cache/picocl)
UNLESS_ROOT = $(if $(filter 0,$(shell id -u)),,$(warning Not root: skipping the *_as_root tests)--skip _as_root)
ASAN = -Zsanitizer=address -Clink-arg=-rdynamic
# The tests that try a fault at every call or step, or that wait out deadlines or push limits.
SWEEPS = abuse:: check::knockout:: check::thorough:: fix::random:: killed_or_out_of_space_at_any_step \
	the_longest_log_of_the_shortest_lines no_figure_comes_from_work_that_was_not_done guard::sweep::
# Crates that own a panic handler or a build profile, each a workspace of its own.
APART = core/capi core/examples/bare tests/firmware tests/fuzz tests/peers

# Checks this machine. Pass options as ARGS="--format json".
run:
	@tests/ensure-driver
	cargo run --quiet --release --locked --package picocl-diag -- $(ARGS)

# Installs real drivers and loaders, then runs all but the sweeps and the cross, system and package tests.
test:
	tests/setup drivers programs embedded fleet
	cargo test --locked --workspace -- --include-ignored --skip cross:: --skip dist:: --skip system:: \
		$(addprefix --skip ,$(SWEEPS)) $(UNLESS_ROOT)

# The slow tests that `make test` leaves out.
test-sweeps:
	tests/setup drivers programs
	cargo test --locked --workspace --test it -- --include-ignored $(SWEEPS) $(UNLESS_ROOT)

# Knocks out each thing that a healthy run uses, on four drivers, and scores diag's answers.
# Pass options as ARGS="--jobs 4 --sample 100".
knockout:
	tests/setup drivers
	cargo build --locked --package picocl-diag --package picocl-knockout
	$(CC) -o $(TARGET)/bare_check tests/peers/bare_check.c -lOpenCL
	status=0; for driver in libpocl.so.2 $(TOOLS)/pocl7/lib/libpocl.so.2 \
		"libRusticlOpenCL.so.1 --env RUSTICL_ENABLE=llvmpipe" \
		"$(TOOLS)/intel/lib/intel-ocl-cpu/libintelocl.so --env LD_PRELOAD=$(TOOLS)/intel/lib/libstdc++.so.6"; do \
		$(TARGET)/debug/picocl-knockout $$driver --diag $(TARGET)/debug/diag --bare $(TARGET)/bare_check $(ARGS) || status=1; \
	done; exit $$status

# Windows under Wine, Arm under QEMU, and a type check for macOS and Android.
test-cross:
	tests/setup drivers cross
	cargo test --locked --workspace --test it -- --ignored cross::
	for target in x86_64-pc-windows-gnu aarch64-apple-darwin aarch64-linux-android; do \
		tests/cargo-cross $$target clippy --locked --package picocl-diag --package picocl --features picocl/guard --target-dir $(TARGET)/cross -- -D warnings || exit; \
	done

# Pastes diag's fixes into Debian systems: in folders, and in an emulated machine with systemd and
# Podman. It needs root.
test-system:
	tests/setup system
	cargo test --locked --workspace --test it -- --ignored system::

# Release archives, .deb and .rpm packages, wheels and the C library, in target/dist.
dist:
	tests/setup dist
	deploy/dist

# Installs each kind of package outside the checkout, and runs it. Also checks the published crates
# with the oldest Rust that they declare.
test-dist: dist
	tests/setup drivers oldest_rust
	cargo test --locked --workspace --test it -- --ignored dist::

# The core's tests under AddressSanitizer. Compiling its examples this way also checks that each
# misuse fails with the error code that it names. PoCL leaks, and its LLVM replaces the signal stack.
# The sanitizer holds on to freed memory, which the soak test would take for a leak.
# The sweep poisons freed memory by itself, inside the drivers too.
test-asan:
	cargo build --locked --workspace
	RUSTC_BOOTSTRAP=1 RUSTFLAGS="$(ASAN)" RUSTDOCFLAGS="$(ASAN)" ASAN_OPTIONS=detect_leaks=0:use_sigaltstack=0 \
		PICOCL_TEST_ARTIFACTS=$(TARGET)/debug \
		cargo test --locked --target $(HOST) --target-dir $(TARGET)/asan --package picocl --package picocl-tests \
		-- --include-ignored library:: misuses --skip library::soak --skip library::sweep

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	for crate in $(APART); do \
		(cd $$crate && cargo fmt --check && cargo clippy --locked -- -D warnings) || exit; \
	done
	for features in "" alloc anyhow libloading cl-sys guard half libloading,cl-sys; do \
		cargo check --locked --package picocl --no-default-features --features "$$features" || exit; \
	done
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps --all-features
