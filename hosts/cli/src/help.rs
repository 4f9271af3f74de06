//! The first page of `--help`, which leads with the main job.

use clap::CommandFactory;

use crate::arguments::Arguments;

const GROUPS: &[(&str, &[&str])] = &[
    (
        "Review",
        &[
            "review", "fix", "approve", "show", "findings", "apply", "recheck", "dismiss", "reopen", "decide", "list",
            "inbox",
        ],
    ),
    ("Merge, share and check", &["verify", "sync", "post", "audit", "find", "validate", "export"]),
    ("Choose reviewers", &["trial", "stats"]),
    ("Get started", &["setup", "doctor", "demo", "completions"]),
    ("Carry on a review, or hold a dialogue of your own", &["status", "run", "absent", "new", "init"]),
    ("Mail, protocols and channels", &["mail", "mcp", "guard", "mesh", "serve", "token", "peer"]),
    ("Compatibility", &["madp", "conformance"]),
];

/// The parser, with its commands listed by group.
pub fn parser() -> clap::Command {
    let parser = Arguments::command();
    let heading = *parser.get_styles().get_header();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS {
        template += &format!("\n{heading}{title}:{heading:#}\n");
        for command in names.iter().filter_map(|name| parser.find_subcommand(name)) {
            let aliases = String::from_iter(command.get_visible_aliases().map(|alias| format!(" [alias: {alias}]")));
            template += &format!("  {:12} {}{aliases}\n", command.get_name(), command.get_about().unwrap_or_default());
        }
    }
    parser.help_template(format!("{template}\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let mut listed = Vec::from_iter(GROUPS.iter().flat_map(|(_, names)| *names).map(|name| name.to_string()));
        let parser = parser();
        let shown = parser.get_subcommands().filter(|command| !command.is_hide_set());
        let mut all = Vec::from_iter(shown.map(|command| command.get_name().to_owned()));
        listed.sort();
        all.sort();
        assert_eq!(listed, all);
    }
}
