//! An emulated machine that boots Debian 13 once, for all tests in turn.

use super::{PROGRAMS, System, VARIABLES, gather_programs};
use crate::{Outcome, real, run};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The longest wait for the boot or for a script.
const PATIENCE: Duration = Duration::from_secs(600);

/// Runs its arguments until its input ends, and then removes the directory that it runs in. A
/// static is never dropped, so this is what stops the emulator, however the tests end.
const KEEPER: &str = r#""$@" >console 2>&1 & read -r _; kill $!; wait; rm -r "$PWD""#;

/// The credential from which systemd makes the agent's unit, so that the disk need not hold it.
const AGENT_UNIT: &str = "systemd.extra-unit.agent.service";

/// One test's turn on the machine. Its files last until the tests end, so a test gives its units
/// and files names of its own.
pub struct Guest(MutexGuard<'static, Emulator>);

struct Emulator {
    port: UnixStream,
    directory: PathBuf,
    _keeper: Child,
}

impl Guest {
    /// Waits until no other test has the machine. The first call boots it.
    pub fn take_turn() -> Self {
        static EMULATOR: LazyLock<Mutex<Emulator>> = LazyLock::new(|| Mutex::new(Emulator::boot()));
        // One test's failed assertion does the machine no harm.
        Self(EMULATOR.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl System for Guest {
    fn shell(&self, script: &str) -> Outcome {
        let emulator = &self.0;
        let outcome = emulator.ask(script);
        outcome
            .unwrap_or_else(|error| panic!("{script}: {error}\n{}", console(&emulator.directory)))
    }
}

impl Emulator {
    fn boot() -> Self {
        let directory = tempfile::tempdir().unwrap().keep();
        let programs = directory.join("programs");
        gather_programs(&programs);
        std::fs::write(programs.join("agent.sh"), include_str!("agent.sh")).unwrap();
        let mut mkfs = Command::new("/sbin/mkfs.ext4");
        run(mkfs.current_dir(&directory).args(["-q", "-d", "programs", "programs.img", "256M"]));

        let mut keeper = Command::new("sh");
        keeper.current_dir(&directory).args(["-c", KEEPER, "sh"]).args(qemu());
        keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let keeper = keeper.spawn().unwrap();

        let started = Instant::now();
        let port = loop {
            match UnixStream::connect(directory.join("port")) {
                Ok(port) => break port,
                Err(error) if started.elapsed() > Duration::from_secs(60) => {
                    panic!("QEMU did not start: {error}\n{}", console(&directory))
                }
                Err(_) => std::thread::sleep(Duration::from_millis(100)),
            }
        };
        port.set_read_timeout(Some(PATIENCE)).unwrap();
        port.set_write_timeout(Some(PATIENCE)).unwrap();
        // What is sent before the agent has opened the port may be lost.
        if let Err(error) = (&port).read_exact(&mut [0]) {
            panic!("the guest did not boot: {error}\n{}", console(&directory));
        }
        Self { port, directory, _keeper: keeper }
    }

    /// Has `agent.sh` run a script.
    fn ask(&self, script: &str) -> std::io::Result<Outcome> {
        let started = Instant::now();
        (&self.port).write_all(format!("{}\n{script}", script.len()).as_bytes())?;
        let (mut reply, mut header) = (BufReader::new(&self.port), String::new());
        reply.read_line(&mut header)?;
        let numbers: Vec<usize> = header.split_whitespace().flat_map(str::parse).collect();
        let [status, text_length, log_length] = numbers[..] else {
            return Err(std::io::Error::other(format!("the agent answered {header:?}")));
        };
        let (mut text, mut log) = (vec![0; text_length], vec![0; log_length]);
        reply.read_exact(&mut text)?;
        reply.read_exact(&mut log)?;
        Ok(Outcome::of(status as i32, text, &log, started.elapsed()))
    }
}

/// The emulator's command line. It needs no help from the host's kernel and has no network, and
/// what the guest writes to its disk is thrown away.
fn qemu() -> Vec<String> {
    let tool = |path: &str| real::tool(path).display().to_string();
    let system = tool("debian13/root");
    let unpacked = tool("qemu-x86");
    let libraries = format!("{unpacked}/usr/lib/x86_64-linux-gnu:{unpacked}/lib/x86_64-linux-gnu");
    let agent = format!(
        "[Unit]\nRequiresMountsFor={PROGRAMS}\n[Service]\nExecStart=sh {PROGRAMS}/agent.sh {}\n",
        VARIABLES.join(" ")
    );
    let kernel_arguments = format!(
        "root=/dev/vda rw console=ttyS0 quiet mitigations=off systemd.default_device_timeout_sec=600 \
         systemd.mount-extra=/dev/vdb:{PROGRAMS}:ext4:ro systemd.wants=agent.service"
    );
    let options: &[(&str, &str)] = &[
        ("-L", &format!("{unpacked}/usr/share/qemu")),
        ("-L", &format!("{unpacked}/usr/share/seabios")),
        ("-accel", "tcg"),
        ("-cpu", "Nehalem"),
        ("-smp", "2"),
        ("-m", "2G"),
        ("-nic", "none"),
        ("-display", "none"),
        ("-serial", "stdio"),
        ("-action", "reboot=shutdown"),
        ("-drive", &format!("file={},format=raw,if=virtio,snapshot=on", tool("guest/root.img"))),
        ("-drive", "file=programs.img,format=raw,if=virtio,readonly=on"),
        ("-chardev", "socket,id=shell,path=port,server=on,wait=on"),
        ("-device", "virtio-serial"),
        ("-device", "virtserialport,chardev=shell,name=shell"),
        ("-smbios", &format!("type=11,value=io.systemd.credential:{AGENT_UNIT}={agent}")),
        ("-kernel", &format!("{system}/vmlinuz")),
        ("-initrd", &format!("{system}/initrd.img")),
        ("-append", &kernel_arguments),
    ];
    let mut words = vec![
        "env".into(),
        format!("QEMU_MODULE_DIR={unpacked}/usr/lib/x86_64-linux-gnu/qemu"),
        format!("{unpacked}/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"),
        "--library-path".into(),
        libraries,
        format!("{unpacked}/usr/bin/qemu-system-x86_64"),
        "-nodefaults".into(),
    ];
    words.extend(options.iter().flat_map(|&(option, value)| [option.into(), value.into()]));
    words
}

/// What the emulator and the guest's console have printed.
fn console(directory: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(directory.join("console")).unwrap()).into_owned()
}
