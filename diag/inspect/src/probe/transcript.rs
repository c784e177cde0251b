//! Turning the bytes that a child sends into messages, and those into a `Run`.

use crate::protocol::Message;
use picocl_diag_model::run::{Device, Ending, Outcome, Run, Step, TestState};
use picocl_diag_model::{Obstacle, OsText};

/// The longest message.
const MESSAGE_LIMIT: usize = 64 << 20;

/// Splits a stream into messages, however it arrives.
#[derive(Default)]
pub struct Decoder {
    line: Vec<u8>,
}

impl Decoder {
    /// The messages that these bytes complete.
    pub fn decode(&mut self, bytes: &[u8]) -> Vec<Message> {
        let mut messages = Vec::new();
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(part);
            if part.ends_with(b"\n") || self.line.len() > MESSAGE_LIMIT {
                // A child that is killed while writing leaves half a line.
                messages.extend(serde_json::from_slice::<Message>(&self.line));
                self.line.clear();
            }
        }
        messages
    }
}

/// Folds messages into a `Run`.
#[derive(Default)]
pub struct Transcript {
    pub run: Run,
    /// The latest step.
    pub step: Option<Step>,
    pub finished: bool,
    /// How many devices, tests and measurements are done.
    pub results: u32,
    /// How the probe ended, by its warden's word.
    pub ended: Option<Ending>,
    /// Why `diag`'s own code gave up.
    pub failure: Option<String>,
    /// What kept the warden from starting the probe.
    pub obstacle: Option<Obstacle>,
    /// The directories that the warden made.
    pub directories: Vec<OsText>,
    /// The index of the device that results belong to.
    pub device: usize,
}

impl Transcript {
    fn device(&mut self) -> Option<&mut Device> {
        self.run.platforms.last_mut()?.devices.get_mut(self.device)
    }

    /// Returns `None` for a message that has no place to go.
    pub fn record(&mut self, message: Message) -> Option<()> {
        self.results += u32::from(is_result(&message));
        let platforms = &mut self.run.platforms;
        match message {
            Message::Step(step) => self.step = Some(step),
            Message::Opened(opened) => self.run.opened = Some(opened),
            Message::Refused(refusal) => self.run.refusal = Some(refusal),
            Message::Platform(platform) => platforms.push(platform),
            Message::DevicesFailed(error) => platforms.last_mut()?.devices_error = Some(error),
            Message::Device(device) => platforms.last_mut()?.devices.push(device),
            Message::Begin(index) => {
                self.device = index;
                self.device()?.chosen = true;
            }
            Message::Test(test) => {
                let tests = &mut self.device()?.tests;
                tests.retain(|earlier| earlier.name != test.name);
                tests.push(test);
            }
            Message::Outcome(outcome) => self.device()?.outcome = outcome,
            Message::Dispatched(function, fault) => self.run.dispatched.push((function, fault)),
            Message::Answers(answers) => self.device()?.answers = answers,
            Message::Built(built) => self.device()?.built = Some(built),
            Message::Reviewing => {}
            Message::Traced(trace) => self.run.trace = Some(*trace),
            Message::Finished => self.finished = true,
            Message::Ended(ending) => self.ended = Some(ending),
            Message::Failed(reason) => self.failure = Some(reason),
            Message::Hindered(obstacle) => self.obstacle = Some(obstacle),
            Message::Made(directory) => self.directories.push(directory),
        }
        Some(())
    }
}

fn is_result(message: &Message) -> bool {
    match message {
        Message::Outcome(outcome) => !matches!(outcome, Outcome::Interrupted),
        Message::Test(test) => !matches!(test.state, TestState::Running),
        Message::Answers(_) | Message::Built(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use picocl_diag_model::run::Platform;

    #[test]
    fn messages_out_of_order_or_cut_short_never_make_a_pass_or_hide_the_end() {
        let line = |message| serde_json::to_vec(&message).unwrap();
        let lines = [
            Message::Platform(Platform::default()),
            Message::Device(Device::default()),
            Message::Begin(0),
            Message::Begin(usize::MAX),
            Message::Outcome(Outcome::NoCompiler),
            Message::Finished,
        ]
        .map(line);
        for seed in 0..2000 {
            let (mut random, mut stream) = (fastrand::Rng::with_seed(seed), Vec::new());
            for _ in 0..20 {
                let mut line = lines[random.usize(..lines.len())].clone();
                let at = random.usize(..line.len());
                match random.u8(..4) {
                    0 => line.truncate(at),
                    1 => line[at] = random.u8(..),
                    _ => {}
                }
                stream.extend(line.into_iter().chain(*b"\n"));
            }
            stream.extend(line(Message::Step(Step::exiting())).into_iter().chain(*b"\n"));
            let mut transcript = Transcript::default();
            let mut decoder = Decoder::default();
            for message in stream.chunks(random.usize(1..200)).flat_map(|part| decoder.decode(part))
            {
                transcript.record(message);
            }
            assert_eq!(
                (transcript.step, transcript.run.any_passed()),
                (Some(Step::exiting()), false),
                "seed {seed}"
            );
        }
    }
}
