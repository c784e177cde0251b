//! Taking a program's source and options out of its build log.

use picocl_diag_model::text;

/// The most lines that are kept. Later errors mostly follow from the first.
const MOST_LINES: usize = 100;

/// The compiler's own messages. If the log was cut short, its end may be source with no caret yet.
pub fn messages(log: &[u8], is_cut_short: bool) -> Vec<String> {
    let mut lines = text::lines(log);
    if is_cut_short {
        lines.truncate(lines.len().saturating_sub(2));
    }
    let mut kept = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let is_pointed_at = lines.get(at + 1).is_some_and(|next| is_pointer(next));
        // What a compiler proposes to write instead stands under the caret.
        let is_proposal = at > 0 && is_pointer(&lines[at - 1]) && line.starts_with(' ');
        if !(is_pointer(line)
            || is_pointed_at
            || is_proposal
            || has_margin(line)
            || lists_options(line))
        {
            kept.push(without_option_values(line));
        }
    }
    // Warnings must not crowd the first error out.
    let first_error = kept.iter().position(|line| line.contains("error")).unwrap_or(0);
    if kept.len() > MOST_LINES && first_error > MOST_LINES / 2 {
        kept.drain(..first_error);
    }
    kept.truncate(MOST_LINES);
    kept
}

/// Whether it is only a caret and underlining.
fn is_pointer(line: &str) -> bool {
    line.chars().all(|c| matches!(c, ' ' | '^' | '~'))
}

/// Whether it starts with a bar, or with a line's number and a bar.
fn has_margin(line: &str) -> bool {
    line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|')
}

/// The line with `...` for the value of each option that it quotes. An unquoted value may have
/// spaces in it, so it is taken to last until the next option.
fn without_option_values(line: &str) -> String {
    let mut shown = String::new();
    let mut rest = line;
    while let Some((before, value)) = rest.split_once('=') {
        shown.extend([before, "="]);
        rest = value;
        let mut words = before.rsplit(' ');
        let word = words.next().unwrap_or_default();
        let option = if words.next().is_some_and(|it| it.ends_with("-D")) { "-D" } else { word };
        let name = option.trim_start_matches(['\'', '"', '`', '(', '[']);
        let is_option = name.starts_with('-') && name.contains(char::is_alphabetic);
        if is_option {
            shown += "...";
            let quote = word.chars().next().filter(|c| ['\'', '"'].contains(c));
            let end = match quote {
                Some(quote) => value.rfind(quote),
                None if value.contains(['\'', '"']) => None,
                None => value.find(" -"),
            };
            rest = &value[end.unwrap_or(value.len())..];
        }
    }
    shown + rest
}

fn lists_options(line: &str) -> bool {
    let Some((label, rest)) = line.split_once(':') else { return false };
    label.to_ascii_lowercase().contains("options") && rest.trim_start().starts_with('-')
}

#[cfg(test)]
mod tests {
    use super::messages;

    #[test]
    fn only_the_compilers_own_words_are_left() {
        let old =
            "<kernel>:2:9: error: expected ';'\n  secret()\n          ^\n          ;\n1 error\n";
        assert_eq!(
            messages(old.as_bytes(), false),
            ["<kernel>:2:9: error: expected ';'", "1 error"]
        );
        let new =
            "a.cl:2:3: error: unknown\n    2 |   secret();\n      |   ^~~~~~\n      |   secrets\n";
        assert_eq!(messages(new.as_bytes(), false), ["a.cl:2:3: error: unknown"]);
        let options = "Options used by the compiler: -DKEY=1\nInvalid build option: -x\n";
        assert_eq!(messages(options.as_bytes(), false), ["Invalid build option: -x"]);
    }

    #[test]
    fn a_log_that_is_cut_short_does_not_end_in_source() {
        for log in ["error: one\nerror: two\nsecr", "error: one\nerror: two\nsecret()\n   "] {
            assert_eq!(messages(log.as_bytes(), true), ["error: one"]);
        }
    }

    #[test]
    fn the_value_of_an_option_is_hidden() {
        for (line, shown) in [
            ("Invalid build option: -bogus=SECRET", "Invalid build option: -bogus=..."),
            (
                "error: unknown argument: '-x=A SECRET' here",
                "error: unknown argument: '-x=...' here",
            ),
            ("bad -DKEY=SECRET -D OTHER=SECRET=2 -w", "bad -DKEY=... -D OTHER=... -w"),
            ("bad -DKEY=\"A -SECRET\"", "bad -DKEY=..."),
            ("error: expected '=' or '-=', size=4", "error: expected '=' or '-=', size=4"),
        ] {
            assert_eq!(messages(line.as_bytes(), false), [shown]);
        }
    }

    #[test]
    fn warnings_give_way_to_the_first_error() {
        let log = "warning: unused\n".repeat(500) + "error: unknown\n";
        assert_eq!(messages(log.as_bytes(), false), ["error: unknown"]);
    }
}
