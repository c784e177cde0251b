//! Following a probe's tasks from stop to stop. It changes nothing that they do, unless it is told
//! to hide a file.

use super::calls::Call;
use super::hiding::{Cut, Hidden};
use super::process::Process;
use super::ptrace::{Side, Tracee};
use super::record::Record;
use super::scratch::Scratch;
use super::{review, whereabouts};
use crate::protocol::Message;
use picocl_diag_model::OsText;
use picocl_diag_model::run::{Lack, Step, Stop, Trace};
use rustix::process::{Pid, WaitStatus};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::os::fd::RawFd;
use std::rc::Rc;

/// How a stop at a system call is told from a `SIGTRAP`.
const AT_CALL: i32 = libc::SIGTRAP | 0x80;

/// The signals with which a crash begins.
const CRASHES: [i32; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP];

/// The signals that stop a process.
const STOPS: [i32; 4] = [libc::SIGSTOP, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];

/// The longest message that announces a step.
const LONGEST_ANNOUNCEMENT: u64 = 256;

/// Watches one probe.
pub struct Observer {
    probe: Pid,
    /// The probe's calling convention. The calls of a helper that has another are passed over.
    architecture: u32,
    /// The descriptor on which the probe announces its steps.
    channel: RawFd,
    hidden: Hidden,
    tasks: HashMap<Pid, Task>,
    /// New tasks that have stopped before their makers told of them.
    unclaimed: HashSet<Pid>,
    record: Record,
    /// Where and when the current step began to crash, or was found to hang.
    stop: Option<(Stop, u64)>,
    /// Of the tasks that `SIGSYS` ended, the one most likely to have made the denied call.
    culprit: Option<Task>,
}

/// A thread.
#[derive(Default)]
struct Task {
    process: Rc<RefCell<Process>>,
    /// Its latest call.
    call: Option<Call>,
    /// The position of that call.
    position: u64,
    is_in_call: bool,
    /// Whether that call left its registers as they were, as one does that a filter has trapped.
    looks_undone: bool,
    number: u64,
    /// The path of that call, while it is hidden.
    cut: Option<Cut>,
}

impl Task {
    /// How likely it is that its call, and no other thread's, brought `SIGSYS` on the process.
    fn guilt(&self) -> (bool, bool, u64) {
        (self.looks_undone, self.call.as_ref().is_some_and(|call| !call.is_wait()), self.position)
    }
}

impl Observer {
    pub(super) fn new(probe: Pid, architecture: u32, channel: RawFd, hidden: Hidden) -> Self {
        let first = Task { process: Rc::new(Process::probe().into()), ..Task::default() };
        Self {
            probe,
            architecture,
            channel,
            hidden,
            tasks: HashMap::from([(probe, first)]),
            unclaimed: HashSet::new(),
            record: Record::default(),
            stop: None,
            culprit: None,
        }
    }

    /// Takes in an event that `wait` gave, and lets the task go on.
    pub fn take(&mut self, id: Pid, status: WaitStatus) {
        let Some(signal) = status.stopping_signal() else { return self.note_end(id, status) };
        let tracee = Tracee(id);
        if !self.tasks.contains_key(&id) {
            self.unclaimed.insert(id);
            return;
        }
        let mut delivered = 0;
        match status.as_raw() >> 16 {
            0 if signal == AT_CALL => self.note_call(tracee),
            0 => {
                self.note_signal(tracee, signal);
                delivered = signal;
            }
            libc::PTRACE_EVENT_STOP if STOPS.contains(&signal) => return tracee.listen(),
            libc::PTRACE_EVENT_CLONE => self.note_birth(tracee, true),
            libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK => self.note_birth(tracee, false),
            libc::PTRACE_EVENT_EXEC => self.note_new_program(tracee),
            _ => {}
        }
        tracee.resume(delivered);
    }

    /// Notes where the probe is, just before it is killed.
    pub fn note_hang(&mut self) {
        let Some(main) = self.tasks.get(&self.probe) else { return };
        let is_waiting = main.is_in_call && main.call.as_ref().is_some_and(Call::is_wait);
        // A thread that computes without end is what the others are waiting for.
        let mut others = self.tasks.iter();
        let busy =
            others.find(|(_, it)| is_waiting && !it.is_in_call && it.process.borrow().is_probe);
        let (&id, task) = busy.unwrap_or((&self.probe, main));

        let mut stop = Stop::default();
        if let Some(call) = task.call.as_ref().filter(|_| task.is_in_call) {
            stop.call = Some(call.name.into());
            stop.path = call.file.as_ref().map(|(path, _)| OsText::from(&**path));
            if matches!(call.name, "wait4" | "waitid") {
                let latest = self.tasks.values().filter(|it| it.process.borrow().helper.is_some());
                let helper = latest.max_by_key(|it| it.position);
                stop.path =
                    helper.and_then(|it| it.process.borrow().helper.as_deref().map(OsText::from));
            }
        }
        if whereabouts::halt(Tracee(id)) {
            stop.module = whereabouts::module(Tracee(id), &task.process.borrow());
        }
        self.stop = Some((stop, self.record.position));
    }

    /// Makes the trace, once the probe has ended or been killed.
    pub fn review(mut self, scratch: &Scratch) -> Trace {
        if let Some(Task { process, call: Some(call), position, .. }) = &self.culprit {
            let end = std::mem::replace(&mut self.record.position, *position);
            self.record.note_lack(
                &process.borrow(),
                call.name,
                Lack::PermissionFatally,
                "SIGSYS",
                None,
            );
            self.record.position = end;
        }
        let end = self.stop.as_ref().map_or(self.record.position, |(_, position)| *position);
        Trace { end, stop: self.stop.map(|(stop, _)| stop), ..review::run(self.record, scratch) }
    }

    fn note_call(&mut self, tracee: Tracee) {
        let (Some(task), Ok(state)) = (self.tasks.get_mut(&tracee.0), tracee.state()) else {
            return;
        };
        let mut process = task.process.borrow_mut();
        match state.side() {
            Side::Entry { number, arguments } => {
                task.call = None;
                if state.architecture == self.architecture {
                    task.call = Call::read(tracee, &process, number, arguments);
                }
                (task.number, task.is_in_call, task.looks_undone) = (number, true, false);
                let Some(call) = &task.call else { return };
                task.cut = self.hidden.cut(tracee, call);
                if self.record.has_begun() && !call.is_wait() {
                    self.record.position += 1;
                }
                task.position = self.record.position;
                let is_message =
                    tracee.0 == self.probe && call.name == "write" && call.int(0) == self.channel;
                if is_message && let Some(step) = announced_step(tracee, call) {
                    // The driver has survived whatever signal it got.
                    self.stop = None;
                    self.record.begin_step(step);
                }
            }
            Side::Exit(result) => {
                task.is_in_call = false;
                if let Some(cut) = task.cut.take() {
                    cut.mend(tracee);
                }
                let Some(call) = &task.call else { return };
                task.looks_undone = result == Ok(task.number) || result == Ok(call.arguments[0]);
                if let Ok(value) = result {
                    if let Some(library) = process.unmapped_by(call) {
                        self.record.note_unloading(&library);
                    }
                    process.follow(call, value);
                }
                if self.record.has_begun() {
                    self.record.note(&process, call, result);
                }
            }
            Side::Neither => {}
        }
    }

    fn note_signal(&mut self, tracee: Tracee, signal: i32) {
        let process = self.tasks[&tracee.0].process.borrow();
        // A handler may print a great deal and raise the signal again, so the first one counts.
        if CRASHES.contains(&signal) && process.is_probe && self.stop.is_none() {
            self.record.had_bus_error = signal == libc::SIGBUS;
            let stop = Stop { module: whereabouts::module(tracee, &process), ..Stop::default() };
            self.stop = Some((stop, self.record.position));
        }
    }

    fn note_birth(&mut self, maker: Tracee, is_thread: bool) {
        let Some(id) = maker.other_task() else { return };
        let shared = &self.tasks[&maker.0].process;
        let process =
            if is_thread { shared.clone() } else { Rc::new(shared.borrow().forked().into()) };
        self.tasks.insert(id, Task { process, ..Task::default() });
        if self.unclaimed.remove(&id) {
            Tracee(id).resume(0);
        }
    }

    fn note_new_program(&mut self, tracee: Tracee) {
        // The thread that called `execve` takes the ID of its process.
        let Some(task) = tracee.other_task().and_then(|id| self.tasks.remove(&id)) else { return };
        let program = task.call.as_ref().and_then(|call| Some(call.file.clone()?.0));
        task.process.borrow_mut().execute(program);
        self.tasks.insert(tracee.0, task);
    }

    fn note_end(&mut self, id: Pid, status: WaitStatus) {
        self.unclaimed.remove(&id);
        if id == self.probe && status.exit_status() == Some(0) {
            self.stop = None;
        }
        if let Some(task) = self.tasks.remove(&id)
            && status.terminating_signal() == Some(libc::SIGSYS)
            && self.culprit.as_ref().is_none_or(|other| other.guilt() < task.guilt())
        {
            self.culprit = Some(task);
        }
    }
}

/// The step that a write to the channel announces, if it is such a message.
fn announced_step(tracee: Tracee, write: &Call) -> Option<Step> {
    let [_, address, length, ..] = write.arguments;
    if length > LONGEST_ANNOUNCEMENT {
        return None;
    }
    let line: Vec<u8> = tracee.bytes(address).take(length as usize).collect();
    match serde_json::from_slice(&line) {
        Ok(Message::Step(step)) => Some(step),
        _ => None,
    }
}
