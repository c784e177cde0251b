//! A step as a change to a container's seccomp profile, which is a JSON file on the container's host.

/// The number of `ENOSYS` on x86, Arm, PowerPC and RISC-V.
const ENOSYS: u32 = 38;

/// The file in which the fix leaves the new profile.
pub fn new_profile(call: &str) -> String {
    format!("seccomp-{call}.json")
}

/// The command that copies the profile which `PROFILE` names, with only this call's rule changed.
pub fn command(call: &str) -> Option<String> {
    if !call.chars().all(|character| character.is_ascii_alphanumeric() || character == '_') {
        return None;
    }
    let rule = match call {
        // No filter can see this call's flags, so allowing it would undo the profile's limits on
        // `clone`. Told that the call does not exist, the C library uses `clone` instead.
        // It is named twice because crun 1.21 reuses the filter of an earlier profile that differs
        // only in an error number.
        "clone3" => {
            format!(r#"names: ["clone3", "clone3"], action: "SCMP_ACT_ERRNO", errnoRet: {ENOSYS}"#)
        }
        _ => format!(r#"names: ["{call}"], action: "SCMP_ACT_ALLOW""#),
    };
    let edit = format!(
        r#"del(.syscalls[]?.names[]? | select(. == "{call}")) | .syscalls += [{{{rule}}}]"#
    );
    Some(format!(r#"jq '{edit}' "${{PROFILE:?}}" >{}"#, new_profile(call)))
}
