//! `install-skill`: the instructions and the commands through which a calling agent reaches the mesh.

use super::input::Command;
use crate::agents;
use crate::api::mesh::{InstallSkillRequest, InstalledSkill};
use crate::base::refusal::{Code, Result};
use crate::base::{limits, paths, text};
use crate::world::{World, WriteMode};

const SKILL: &str = include_str!("SKILL.md");
/// In every file that we wrote, and so may replace.
const MARK: &str = "Written by onrecord mesh install-skill";
/// `grant` and `answer` are a person's, so the caller gets no command for them.
const OTHER_COMMANDS: [&str; 6] = ["invoke", "configure", "dangerous-new-session", "interrupt", "status", "log"];

fn default_directory(world: &dyn World, agent: &str) -> Result<String> {
    let under_home = |folder: &str| Some(paths::join(&world.variable("HOME")?, folder));
    let skills = match agent {
        "claude" => world.variable("CLAUDE_CONFIG_DIR").or_else(|| under_home(".claude")),
        _ => under_home(".agents"),
    };
    skills
        .map(|folder| folder + "/skills/mad-agent-mesh")
        .ok_or_else(|| Code::BadRequest.refuse("HOME is not set, so name the directory"))
}

pub fn install_skill(
    world: &dyn World,
    InstallSkillRequest { agent, directory, force }: &InstallSkillRequest,
) -> Result<InstalledSkill> {
    let known =
        agents::by_name(agent).ok().map(|(_, agent)| agent.name).filter(|name| ["claude", "codex"].contains(name));
    let agent = known.ok_or_else(|| Code::BadRequest.on("agent", "the skill is for claude or codex"))?;
    let directory = world.absolute(&directory.clone().map_or_else(|| default_directory(world, agent), Ok)?);
    let program = Vec::from_iter(world.describe().executable.iter().map(|word| text::shell_word(word))).join(" ");
    let program = if program.is_empty() { "onrecord" } else { &program };
    let shim = |name| (format!("bin/{name}"), format!("#!/bin/sh\n# {MARK}.\nexec {program} mesh {name} \"$@\"\n"));
    let mut files = Vec::from_iter(Command::ALL.map(Command::name).into_iter().chain(OTHER_COMMANDS).map(shim));
    let skill = SKILL.replace("{bin}", &text::shell_word(&paths::join(&directory, "bin")));
    files.push(("SKILL.md".into(), format!("{skill}\n<!-- {MARK}. -->\n")));

    for path in files.iter().filter(|_| !force).map(|(name, _)| paths::join(&directory, name)) {
        let is_ours =
            || world.read(&path, limits::MIB, false).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(MARK));
        if world.exists(&path)? && !is_ours() {
            return Err(Code::AlreadyExists
                .refuse(format!("{path} was not written by onrecord"))
                .hint("To replace it, add: --force"));
        }
    }
    for (name, content) in &files {
        let path = paths::join(&directory, name);
        world.delete(&path)?;
        world.put(
            &path,
            content.as_bytes(),
            if name.starts_with("bin/") { WriteMode::Program } else { WriteMode::Create },
        )?;
    }
    Ok(InstalledSkill { directory, files: files.into_iter().map(|(name, _)| name).collect() })
}
