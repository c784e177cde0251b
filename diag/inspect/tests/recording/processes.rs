//! Programs of several processes.

use crate::{Bed, LINKED, shell};
use picocl_diag_model::observation::State;
use std::io::Read;

#[test]
#[ignore = "needs ocl-icd"]
fn a_forked_child_has_a_record_of_its_own_if_it_makes_calls() {
    let bed = Bed::healthy();
    let body = "start(); if (!fork()) exit(0); wait(NULL);
        if (!fork()) { one_call(); exit(0); } wait(NULL); one_call()";
    let recorded = bed.observe(&mut std::process::Command::new(bed.program(body, LINKED))).recorded;
    let seen =
        recorded.processes.iter().map(|(it, _)| (it.is_first, it.calls, it.loader().is_some()));
    assert_eq!(Vec::from_iter(seen), [(true, 4, true), (false, 1, true)]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn of_a_long_script_the_process_that_failed_is_kept() {
    let bed = Bed::healthy();
    bed.program(r#"start(); if (!strcmp(getenv("N"), "100")) abort()"#, LINKED);
    let recorded =
        bed.observe(&mut shell("for n in $(seq 200); do N=$n ../program || :; done")).recorded;
    assert_eq!((recorded.processes.len(), recorded.more_processes), (64, 136));
    let (process, subject) = &recorded.processes[0];
    assert!(process.crash.is_some() && !process.is_first && recorded.saw_first);
    assert_eq!(subject.environment.setting("N"), "N=100");
    assert_eq!(bed.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_process_that_outlives_the_recording_carries_on_undisturbed() {
    let bed = Bed::healthy();
    let body = r#"if (fork()) return 0;
        start(); write(1, "!", 1); getchar();
        one_call(); if (!getenv("AGAIN")) assert(!system("AGAIN=1 ../program"))"#;
    let (recording, mut child) =
        bed.start(&mut std::process::Command::new(bed.program(body, LINKED)));
    let (input, mut output) = (child.stdin.take(), child.stdout.take().unwrap());
    output.read_exact(&mut [0]).unwrap();
    child.wait().unwrap();
    let recorded = recording.finish(child.id());
    let states = Vec::from_iter(recorded.processes.iter().map(|(process, _)| process.state));
    assert_eq!(states, [State::Exited, State::Running]);
    drop(input);
    assert_eq!(
        (std::io::read_to_string(output).unwrap(), bed.stderr()),
        ("!".into(), String::new())
    );
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_child_under_another_account_runs_without_complaint_as_root() {
    let bed = Bed::healthy();
    bed.program("start()", LINKED);
    let observed =
        bed.observe(&mut shell("setpriv --reuid=65534 --regid=65534 --clear-groups ../program"));
    assert!(observed.status.success() && observed.recorded.processes.is_empty());
    assert_eq!(observed.recorded.unfollowed, 1);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_record_that_is_scribbled_on_is_read_without_harm() {
    let bed = Bed::healthy();
    let body = r#"start(); char line[999]; FILE *maps = fopen("/proc/self/maps", "r");
        while (fgets(line, sizeof line, maps) && !strstr(line, "/records/"));
        unsigned char *from, *to; assert(sscanf(line, "%p-%p", &from, &to) == 2);
        int seed = atoi(getenv("N")); srand(seed);
        for (from += 4; from < to; from++) if (rand() % seed == 0) *from = rand();
        _exit(0)"#;
    bed.program(body, LINKED);
    let recorded =
        bed.observe(&mut shell("for n in 1 2 5 10 30 100 300; do N=$n ../program; done")).recorded;
    assert_eq!(recorded.processes.len(), 7);
}
