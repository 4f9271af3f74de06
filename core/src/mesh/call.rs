//! One call of the mesh: its flags, its transactions and its waits.

use std::cell::{Cell, RefCell};

use super::input;
use super::state::State;
use super::workspace::Workspace;
use crate::agents::pool::Pool;
use crate::api::mesh::RelayRequest;
use crate::base::effects::Held;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::world::World;

const POLL_MS: u64 = 20;

pub struct Mesh<'a> {
    pub world: &'a dyn World,
    pub workspace: Workspace<'a>,
    pub flags: &'a RelayRequest,
    pub channel: String,
    pub pool: Pool<'a>,
    pub scanner: Scanner,
    pub deadline: u64,
    /// The last entry before a fan-out. All its reviews count as begun then.
    pub fanned_out_at: Cell<Option<u64>>,
    pub warnings: RefCell<Vec<String>>,
}

pub fn channel_name(given: Option<&str>) -> Result<String> {
    match given.unwrap_or("default").trim() {
        "" => Err(Code::BadRequest.on("mams_channel", "the channel's name is blank")),
        name => input::check_channel(name).map(|()| name.into()),
    }
}

impl<'a> Mesh<'a> {
    pub fn new(world: &'a dyn World, flags: &'a RelayRequest) -> Result<Self> {
        let channel = channel_name(flags.mams_channel.as_deref())?;
        for (key, word) in [("model", &flags.model), ("reasoning_effort", &flags.reasoning_effort)] {
            word.iter().try_for_each(|word| input::check_word(key, word.trim()))?;
        }
        if [flags.timeout_s, flags.deadline_s, flags.max_parallel].contains(&Some(0)) {
            return Err(Code::BadRequest.refuse("timeout_s, deadline_s and max_parallel must be 1 or more"));
        }
        Ok(Self {
            world,
            workspace: Workspace::find(world, flags.workspace.as_deref())?,
            flags,
            channel,
            pool: Pool::new(world),
            scanner: Scanner::new(world, []),
            deadline: flags
                .deadline_s
                .map_or(u64::MAX, |seconds| world.monotonic_ms().saturating_add(seconds.saturating_mul(1000))),
            fanned_out_at: Cell::new(None),
            warnings: RefCell::default(),
        })
    }

    pub fn overrides(&self) -> [Option<&str>; 2] {
        [&self.flags.model, &self.flags.reasoning_effort]
            .map(|word| word.as_deref().map(str::trim).filter(|word| !word.is_empty()))
    }

    pub fn timeout_s(&self) -> u64 {
        self.flags.timeout_s.unwrap_or(3600)
    }

    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Reads the config afresh, and changes only what `work` does.
    pub fn update<T>(&self, work: impl FnOnce(&mut State<'_>) -> Result<T>) -> Result<T> {
        self.transact(State::open(&self.workspace, true)?, work)
    }

    /// As [`Self::update`], for what has happened, and so must be kept even if the config file is damaged.
    pub fn record<T>(&self, work: impl FnOnce(&mut State<'_>) -> Result<T>) -> Result<T> {
        self.transact(State::open_regardless(&self.workspace)?, work)
    }

    fn transact<T>(&self, mut state: State<'_>, work: impl FnOnce(&mut State<'_>) -> Result<T>) -> Result<T> {
        let outcome = work(&mut state)?;
        for warning in state.commit()? {
            self.warn(warning);
        }
        Ok(outcome)
    }

    /// Waits its turn. The first lock that a turn takes should be `lasting`, and so outlive us if its runner does.
    pub async fn hold(&self, path: &str, lasting: bool, what: &str) -> Result<Held<'a>> {
        let until = self.world.monotonic_ms().saturating_add(self.timeout_s().saturating_mul(1000)).min(self.deadline);
        loop {
            match self.world.hold_now(path, lasting)? {
                Some(held) => return Ok(held),
                None if self.world.monotonic_ms() < until => self.pool.sleep(POLL_MS).await?,
                None => {
                    return Err(Code::Busy
                        .refuse(format!("{what} stayed busy"))
                        .hint("To see with what: onrecord mesh status"));
                }
            }
        }
    }

    /// Marks a channel whose lock we hold as running. Any earlier mark is a dead process's.
    pub fn occupy(&self, state: &mut State<'_>, name: &str, command: &str) -> Result<()> {
        if let Some(dead) = state.standing(name).running.clone() {
            state.mark_dead(name, Some(dead))?;
        }
        let standing = state.standing(name);
        standing.running = Some(command.into());
        standing.interrupt = None;
        Ok(())
    }
}
