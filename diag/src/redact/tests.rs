use super::Redactor;

#[track_caller]
fn assert_lines(account: &str, host: &str, cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let mut redactor = Redactor::new(&[account], &[host]);
        redactor.learn_product("NVIDIA Orin");
        redactor.learn_path("/srv/Acme, Inc (new)/libx.so");
        assert_eq!(redactor.line(line), *expected);
    }
}

#[test]
fn every_directory_that_someone_named_is_replaced() {
    let cases = [
        ("/scratch/bob/lib/libx.so.1", "/scratch/dir1/lib/libx.so.1"),
        ("/home/CORP/bob/.cache/pocl", "/home/dir1/dir2/.cache/pocl"),
        ("HOME=/nfs/jane.doe.", "HOME=/dir1/dir2."),
        ("/home/j.c and /home/nvidia", "/home/dir1 and /home/dir2"),
        ("/opt/acme/target/debug/libx.so", "/opt/dir1/target/debug/libx.so"),
        ("/w1/build-bob/libx.so", "/dir1/build-dir2/libx.so"),
        ("X=/aa/lib:/bb/lib:cc/dd", "X=/dir1/lib:/dir2/lib:dir3/dir4"),
        ("-I/aa/bb ../aa/k.h:3: ~bob/lib", "-I/dir1/dir2 ../dir1/k.h:3: dir3/lib"),
        ("/usr/lib/../../bob/x.so /dev/shm/bob", "/usr/lib/../../dir1/x.so /dev/shm/dir1"),
        ("/usr/lib/alice/libx.so", "/usr/lib/dir1/libx.so"),
        ("/usr/lib/acme/libx.so /etc/acme", "/usr/lib/dir1/libx.so /etc/dir1"),
        ("/etc/OpenCL/vendors/~bob/x.so", "/etc/OpenCL/vendors/dir1/x.so"),
        (r"C:\Users\Bob\x.dll;c:\users\BOB", r"C:\Users\dir1\x.dll;c:\users\dir1"),
        (r"\\files\team\x.dll \\?\D:\team\x.dll", r"\\dir1\dir2\x.dll \\?\D:\dir2\x.dll"),
    ];
    assert_lines("alice", "box", &cases);
}

#[test]
fn names_with_spaces_and_quotes_go_whole() {
    let cases = [
        ("in /srv/Acme, Inc (new) now", "in /srv/dir1 now"),
        ("/home/Jo van Dyk/lib/x.so: no such file", "/home/dir1/lib/x.so: no such file"),
        ("export X='/aa/Jo Dyk:/bb/Jo Dyk'", "export X='/dir1/dir2:/dir3/dir2'"),
        ("rm \"/home/o'neil/a.icd\" /home/o'neil", "rm \"/home/dir1/a.icd\" /home/dir1"),
        (r"/a-\xff/x.so $(printf '/a\055\377/x.so')", "/dir1/x.so $(printf '/dir1/x.so')"),
        (r"C:\Users\Jo Dyk\x.dll", r"C:\Users\dir1\x.dll"),
        ("/aa/bb or /aa/cc", "/dir1/dir2 or /dir1/dir3"),
    ];
    assert_lines("alice", "box", &cases);
}

#[test]
fn what_identifies_nobody_stays() {
    let lines = [
        "/usr/lib/x86_64-linux-gnu/gallium-pipe/pipe_swrast.so",
        "/etc/OpenCL/vendors/nvidia.icd names nvidia.so",
        "/dev/dri/renderD128, /proc/driver/nvidia/version",
        "/usr/local/cuda-12.2/targets/x86_64-linux/lib, /usr/local/nvidia/lib64",
        "/opt/intel/oneapi/compiler/2024.1/lib/libintelocl.so",
        "/tmp/build/etc/OpenCL/vendors/misnamed",
        r"C:\Windows\System32\DriverStore\FileRepository\nv.inf_amd64_1\nvopencl64.dll",
        r#"reg delete "HKLM\SOFTWARE\Khronos" /v "C:\Program Files (x86)\AMD\x.dll" /f /reg:32"#,
        "12 GB/s and/or RX 470/480/570",
        "passes on NVIDIA Orin; install nvidia-opencl-icd",
    ];
    assert_lines("nvidia", "orin", &lines.map(|line| (line, line)));
}

#[test]
fn accounts_and_hosts_go_from_the_phrases_that_hold_them() {
    let named_after_products = [
        ("user nvidia cannot open the NVIDIA GPU", "user user1 cannot open the NVIDIA GPU"),
        ("sudo usermod -aG render nvidia", "sudo usermod -aG render user1"),
        ("nvidia@orin: /scratch/nvidia", "user1@host1: /scratch/dir1"),
    ];
    assert_lines("nvidia", "orin", &named_after_products);
    assert_lines("video", "gpu", &[("usermod -aG video video", "usermod -aG video user1")]);
    let distinct = [
        ("[n17:9] no seat for Alice at n17.example.org", "[host1:9] no seat for user1 at host1"),
        ("alice_cache, /etc/alice-test.icd", "user1_cache, /etc/user1-test.icd"),
    ];
    assert_lines("alice", "n17.example.org", &distinct);
}

#[test]
fn a_path_and_its_prefix_agree_in_fields_and_in_text() {
    let mut redactor = Redactor::new(&[], &[]);
    let file = redactor.path("/projects/My Team/lib/libx.so");
    assert!(file.starts_with(&(redactor.path("/projects/My Team") + "/")), "{file}");
    assert_eq!(redactor.line("rm '/projects/My Team/lib/libx.so'"), format!("rm '{file}'"));
}

#[test]
fn no_text_makes_it_panic_or_keep_a_private_directory() {
    let pieces =
        ["/", "\\", "C:", " ", "'", "\"", "é", "-", "显", ".", "\\0", ":", "a", "=", "(", "‘"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let noise: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..16)]).collect();
        let mut redactor = Redactor::new(&["é"], &["a"]);
        redactor.learn_path(&noise);
        redactor.path(&noise);
        let line = redactor.line(&format!("{noise} /srv/secret/x.so {noise}"));
        assert!(!line.contains("secret"), "{noise:?} gave {line:?}");
    }
}
