//! Holds an agent CLI to what its turn needs: the system's programs, its own installation and login, and its copy.
//!
//! It is held twice. Each runtime sets its CLI's own restraints, and this module puts the system's means on top.

mod home;
mod installed;
mod login;
pub mod needs;
mod personal;
mod view;
mod wanted;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use self::home::StandIn;
use self::login::Logins;
use self::personal::Widening;
use self::view::View;
use self::wanted::Wanted;
use super::{BUBBLEWRAP, find_bubblewrap, is_root};
use crate::agents::pool::{Channel, Ending, Patience};
use crate::agents::{self, Agent, Call, probe, words};
use crate::api::mesh::Sandbox;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::world::{Command, Reach, World};

/// Set it to `off` for a CLI whose login needs something that cannot be listed.
const SWITCH: &str = "ONRECORD_CONFINE";
/// What to do about a CLI that works for its user, and not in a seat.
pub const HOW_TO_WIDEN: &str = "If it works when you start it yourself, it needs something that is out of a seat's reach. \
    Name that in your own ~/.config/onrecord/config.toml, under [seats.all], as keep_env or readable.";
const LANDLOCK: &str = "landlock";
/// Before this version, Landlock lets a process connect to any socket, such as an SSH agent's.
const LANDLOCK_WITH_SOCKETS: u32 = 9;
/// Before this one, it lets a process empty any file.
const OLDEST_LANDLOCK: u32 = 3;
const PATIENCE_MS: u64 = 15_000;

/// How one call's processes are held.
#[derive(Default)]
pub struct Hold {
    means: Option<Means>,
    /// Why this is less than full confinement.
    pub shortfall: Option<String>,
    /// All that it inherits. `None` if it inherits everything.
    pub variables: Option<BTreeMap<String, String>>,
    pub logins: Logins,
}

enum Means {
    /// The words to put before a command.
    Bubblewrap(Vec<String>),
    Landlock(Reach),
}

#[derive(Clone, Copy, PartialEq)]
enum Rung {
    Bubblewrap,
    Landlock,
}

impl Hold {
    /// The system's means, as evidence names it.
    pub fn means(&self) -> Option<String> {
        match self.means.as_ref()? {
            Means::Bubblewrap(_) => Some(BUBBLEWRAP.into()),
            Means::Landlock(_) => Some(LANDLOCK.into()),
        }
    }

    /// Whether the CLI has a home of its own, in place of the user's.
    pub fn has_stand_in(&self) -> bool {
        self.means.is_some()
    }

    /// The command as it is really started.
    pub fn wrap(&self, command: &Command) -> Command {
        let mut wrapped = command.clone();
        if let Some(inherited) = &self.variables {
            let mut environment = BTreeMap::new();
            environment.extend(inherited.iter().map(|(name, value)| (name.clone(), Some(value.clone()))));
            environment.extend(command.environment.iter().cloned());
            environment.retain(|_, value| value.is_some());
            wrapped.environment = environment.into_iter().collect();
            wrapped.is_bare = true;
        }
        match &self.means {
            Some(Means::Bubblewrap(wrapper)) => {
                let start = words(["--chdir", &command.directory, "--"]);
                wrapped.argv = [wrapper.as_slice(), &start, &command.argv].concat();
            }
            Some(Means::Landlock(reach)) => wrapped.reach = Some(reach.clone()),
            None => {}
        }
        wrapped
    }
}

fn is_switched_off(call: &Call<'_>) -> bool {
    call.world.variable(SWITCH).is_some_and(|value| value.trim().eq_ignore_ascii_case("off"))
}

/// The CLI of a call that is to be held.
fn held_agent(call: &Call<'_>) -> Option<&'static Agent> {
    call.runtime.agent.as_ref().filter(|_| call.sandbox() != Sandbox::DangerFullAccess)
}

/// The variables that a call's worker inherits from ours, also before it is held.
pub fn inherited(call: &Call<'_>) -> Result<BTreeMap<String, String>> {
    if let Some(variables) = &call.hold.variables {
        return Ok(variables.clone());
    }
    match held_agent(call) {
        Some(agent) if !is_switched_off(call) => Ok(Wanted::of(call, agent)?.variables),
        _ => Ok(call.world.variables().into_iter().collect()),
    }
}

/// The names of the variables that a cloud's login or the person's `keep_env` may need, with `*` for anything.
pub fn login_variables(world: &dyn World) -> Result<Vec<String>> {
    let seats = Vec::from_iter(agents::agents().map(|(_, agent)| agent.name));
    let mut names = Widening::of(world, &seats)?.keep_env;
    for cloud in [needs::AWS, needs::AZURE, needs::GOOGLE] {
        names.extend(cloud.variables.iter().map(|name| (*name).into()));
    }
    names.push("ANTHROPIC_*".into());
    Ok(names)
}

/// What a command of the model's may read beside its copy and the system, for a CLI that sandboxes those itself.
pub fn programs(call: &Call<'_>) -> Result<Vec<String>> {
    let mut view = View::new(call);
    installed::add_system(&mut view);
    let system = view.readable();
    installed::add_programs(&mut view, call)?;
    Ok(view.readable().into_iter().filter(|path| !system.contains(path)).collect())
}

/// Sets the call's hold to the strongest that works here. Refuses if nothing would hold it.
pub async fn begin(call: &mut Call<'_>) -> Result<()> {
    if call.runtime.agent.is_none() {
        call.hold.shortfall = Some("it is no agent CLI, and so is run as it is".into());
        return Ok(());
    }
    let Some(agent) = held_agent(call) else {
        call.hold.shortfall = Some("it was granted full access".into());
        return Ok(());
    };
    if is_switched_off(call) {
        call.hold.shortfall = Some(format!("{SWITCH} is off"));
        return Ok(());
    }
    let wanted = Wanted::of(call, agent)?;
    let alone =
        |cause: String| Hold { shortfall: Some(cause), variables: Some(wanted.variables.clone()), ..Hold::default() };
    // The caller may run it anywhere, so nothing of this machine can be arranged for it.
    if call.world.describe().delegated {
        call.hold = alone("the caller's own code ran it".into());
        return Ok(());
    }
    let mut causes = Vec::new();
    for rung in [Rung::Bubblewrap, Rung::Landlock] {
        match try_rung(call, agent, &wanted, rung).await? {
            None if rung == Rung::Landlock && call.world.describe().landlock < LANDLOCK_WITH_SOCKETS => {
                causes.push("this kernel's Landlock does not keep it from local sockets".into());
                call.hold.shortfall = Some(causes.join(", and "));
                return Ok(());
            }
            None => return Ok(()),
            Some(cause) => causes.push(cause),
        }
        call.hold = Hold::default();
    }
    let causes = causes.join(", and ");
    call.hold = alone(format!("only its CLI's own settings held it, since {causes}"));
    let gap = match own_sandbox_fault(call, agent).await? {
        Some(fault) => Some(format!("its own sandbox does not start: {fault}")),
        None => (agent.needs.gap_when_alone)(call),
    };
    match gap {
        Some(gap) => Err(nothing_holds(agent, &format!("{causes}, and {gap}"))),
        None => Ok(()),
    }
}

fn nothing_holds(agent: &Agent, causes: &str) -> Refusal {
    Code::NoConfinement.refuse(format!("nothing would keep {} inside its copy: {causes}", agent.name)).hint(format!(
        "Mend that last cause, or install bubblewrap, as in: sudo apt install bubblewrap\n\
         On Ubuntu 24.04 and later, also allow it with: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n\
         In a container, allow user namespaces.\n\
         To let it reach all that you can, which goes on the record, set: {SWITCH}=off"
    ))
}

/// Holds the call by one means, and tries that. Gives why it does not work.
async fn try_rung(call: &mut Call<'_>, agent: &Agent, wanted: &Wanted, rung: Rung) -> Result<Option<String>> {
    let world = call.world;
    let bubblewrap = find_bubblewrap(world, &call.places.base);
    if let Some(cause) = known_obstacle(call, agent, rung, bubblewrap.is_some()) {
        return Ok(Some(cause));
    }
    let mut view = View::new(call);
    installed::add_system(&mut view);
    installed::add_programs(&mut view, call)?;
    let stand_in = StandIn::make(call, agent, wanted, &mut view)?;
    view.read(&call.places.exchange);
    view.read(&call.places.work);
    match call.session {
        Some(session) if session.sandbox == Sandbox::WorkspaceWrite => view.write(session.workspace),
        Some(session) => view.read(session.workspace),
        None => {}
    }
    let means = match bubblewrap.filter(|_| rung == Rung::Bubblewrap) {
        Some(program) => Means::Bubblewrap(wrapper(call, &program, &view, &stand_in)),
        None => Means::Landlock(view.reach(stand_in.logins.originals())),
    };
    call.hold =
        Hold { means: Some(means), shortfall: None, variables: Some(stand_in.variables), logins: stand_in.logins };
    let name = if rung == Rung::Bubblewrap { "bubblewrap" } else { "Landlock" };
    if let Some((_, fault)) = failure_of(call, &words(["/bin/sh", "-c", ":"])).await? {
        return Ok(Some(format!("{name} does not start ({fault})")));
    }
    Ok(own_sandbox_fault(call, agent).await?.map(|_| format!("its own sandbox does not start inside {name}")))
}

fn known_obstacle(call: &Call<'_>, agent: &Agent, rung: Rung, has_bubblewrap: bool) -> Option<String> {
    let world = call.world;
    if rung == Rung::Landlock {
        return (world.describe().landlock < OLDEST_LANDLOCK)
            .then(|| "there is no Landlock of Linux 6.2 or later".into());
    }
    if !has_bubblewrap {
        return Some("bwrap is not on PATH".into());
    }
    // In a user namespace, the files of root seem to belong to nobody.
    let settings = agent.needs.trusted_if_roots.filter(|path| world.exists(path) == Ok(true) && !is_root(world))?;
    Some(format!("under bubblewrap it would ignore {settings}"))
}

fn wrapper(call: &Call<'_>, program: &str, view: &View<'_>, stand_in: &StandIn) -> Vec<String> {
    // Without a process namespace of its own, it could look through /proc at another's files.
    let mut wrapper = words([program, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]);
    wrapper.extend(words(["--cap-drop", "ALL"]));
    if is_root(call.world) {
        // Root needs this to start a sandbox of its own inside, as Codex does.
        wrapper.extend(words(["--cap-add", "CAP_SETFCAP"]));
    }
    wrapper.extend(words(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]));
    wrapper.extend(view.mounts());
    for (own, real) in stand_in.folders.iter().filter(|(_, real)| !view.touches(real)) {
        wrapper.extend(words(["--bind", own, real]));
    }
    for folder in &stand_in.covered {
        wrapper.extend(words(["--tmpfs", folder]));
    }
    wrapper.extend(words(["--remount-ro", "/"]));
    wrapper
}

/// Why a CLI's own sandbox does not start as the call is now held. Without it, the CLI would answer unread.
async fn own_sandbox_fault(call: &mut Call<'_>, agent: &Agent) -> Result<Option<String>> {
    const USAGE_ERROR: i32 = 2;

    let Some((product, arguments)) = agent.own_sandbox else { return Ok(None) };
    if call.version.is_none() {
        call.probed = Some(probe::ask_version(call).await?);
        call.version = call.probed.as_ref().and_then(probe::version_line);
    }
    // Another program might take the subcommand for a prompt.
    if !call.version.as_ref().is_some_and(|line| line.contains(product)) {
        return Ok(None);
    }
    let mut trial = vec![call.program()?];
    trial.extend(arguments.iter().map(|word| (*word).into()));
    let failure = failure_of(call, &trial).await?;
    Ok(failure.filter(|(status, _)| *status != Some(USAGE_ERROR)).map(|(_, fault)| fault))
}

/// The status and the last words of a command that fails.
async fn failure_of(call: &Call<'_>, argv: &[String]) -> Result<Option<(Option<i32>, String)>> {
    let command = call.hold.wrap(&Command { directory: call.places.exchange.clone(), ..call.command(argv, &[])? });
    let mut said = Vec::new();
    let mut sink = |_: Channel, bytes: &[u8]| {
        said.extend_from_slice(bytes);
        if said.len() > 1 << 16 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let status = match call.pool.run(&command, &[], Patience::of(PATIENCE_MS), &mut sink).await {
        Ok(Ending::Exited(0)) => return Ok(None),
        Ok(Ending::Exited(status)) => Some(status),
        Ok(_) => None,
        Err(refusal) if refusal.is(Code::RuntimeFailed) => return Ok(Some((None, refusal.message))),
        Err(refusal) => return Err(refusal),
    };
    let said = String::from_utf8_lossy(&said);
    Ok(Some((status, text::excerpt(said.trim().lines().last().unwrap_or("it gave no cause"), 200))))
}
