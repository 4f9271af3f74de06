//! The table that ties each export of the component to its request, its answer and its code.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{self, Operation, conformance, guard, madp, mail, mesh, server};
use crate::base::refusal::{Code, Refusal};
use crate::world::World;
use crate::{app, compat, review};

macro_rules! operations {
    ($($name:literal: $request:ty => $answer:ty = $function:path;)*) => {
        $(impl Operation for $request {
            const NAME: &'static str = $name;
            type Answer = $answer;

            fn perform(&self, world: &dyn World) -> Result<$answer, Refusal> {
                // Not mail's or the guard's calls, which are many and short.
                if Self::NAME.starts_with("app.") || Self::NAME.starts_with("dialogue.") || Self::NAME == "mail.recover" {
                    crate::agents::scratch::sweep(world, &world.describe().directory);
                }
                $function(world, self)
            }
        })*

        /// The name of every operation, as `interface.function`.
        pub const OPERATIONS: &[&str] = &[$($name),*];

        /// Runs one operation to its end.
        ///
        /// # Errors
        /// A [`Refusal`] says why it did not happen. An invalid record is an answer of `validate`, not an error.
        pub fn call(world: &dyn World, operation: &str, request: &str) -> Result<String, Refusal> {
            match operation {
                $($name => call_one::<$request>(world, request),)*
                _ => Err(Code::BadRequest.refuse(format!("there is no operation called {operation:?}"))),
            }
        }

        /// The JSON Schema of every stored or exchanged document, by file name.
        #[cfg(feature = "schema")]
        pub fn schemas() -> Vec<(String, Value)> {
            use schemars::generate::SchemaSettings;
            use schemars::schema_for as of;

            // What is only ever written has every field that it is written with.
            let written = || SchemaSettings::default().for_serialize().into_generator();

            use crate::dialogue::history::archive;
            use crate::dialogue::rules::{definition::Definition, evidence, signature, state::State};
            let documents = [
                ("definition", of!(Definition)),
                ("state", of!(State)),
                ("evidence", of!(evidence::Evidence)),
                ("evidence-proof", of!(evidence::Proof)),
                ("statement", of!(signature::Statement)),
                ("record", of!(archive::RecordFile)),
                ("absence", of!(api::Absence)),
                ("failed-attempt", of!(api::FailedAttempt)),
                ("event", written().into_root_schema_for::<api::Event>()),
                ("hook", written().into_root_schema_for::<mail::Hook>()),
                ("refusal", written().into_root_schema_for::<Refusal>()),
                $((concat!($name, ".request"), of!($request)), (concat!($name, ".answer"), written().into_root_schema_for::<$answer>()),)*
            ];
            // MADP's answers are MADP's to describe.
            let ours = documents.into_iter().filter(|(name, _)| !(name.starts_with("madp.") && name.ends_with(".answer")));
            let schemas = ours.map(|(name, schema)| (format!("{name}.json"), schema.to_value()));
            schemas.chain([("dmp-registries.json".into(), crate::mail::registry::as_json())]).collect()
        }
    };
}

operations! {
    "app.new": api::NewRequest => api::Template = review::template::new;
    "app.run": api::RunRequest => api::RunReport = review::operations::run;
    "app.review": api::ReviewRequest => api::ReviewReport = review::start::review;
    "app.findings": api::FindingsRequest => api::FindingList = review::findings::findings;
    "app.dismiss": api::DismissRequest => api::FindingList = review::findings::dismiss;
    "app.reopen": api::ReopenRequest => api::FindingList = review::findings::reopen;
    "app.answer": api::AnswerFindingRequest => api::FindingList = review::findings::answer;
    "app.recheck": api::RecheckRequest => api::Recheck = review::proofs::recheck::recheck;
    "app.apply": api::ApplyRequest => api::Applied = review::proofs::apply::apply;
    "app.fix": api::FixRequest => api::Fixes = review::fix::fix;
    "app.approve": api::ApproveRequest => api::Approval = review::approve::approve;
    "app.stats": api::StatsRequest => api::Stats = review::stats::stats;
    "app.trial": api::TrialRequest => api::Trial = review::trial::trial;
    "app.verify": api::VerifyRequest => api::Verification = review::merge::verify::verify;
    "app.find": api::FindRequest => api::Coverage = review::merge::find::find;
    "app.audit": api::AuditRequest => api::Audit = review::merge::audit::audit;
    "app.post": api::PostRequest => api::Posted = review::post::post;
    "app.sync": api::SyncRequest => api::Synced = review::sync::sync;
    "app.demo": api::DemoRequest => api::Demo = app::demo::demo;
    "app.export": api::ExportRequest => api::Export = review::export::export;
    "app.doctor": api::DoctorRequest => api::Checkup = app::doctor::doctor;
    "app.setup": api::SetupRequest => api::Setup = app::setup::setup;
    "app.install": api::InstallRequest => api::Installation = app::install::install;
    "app.inbox": mail::InboxRequest => mail::Inbox = app::inbox::inbox;
    "dialogue.init": api::InitRequest => api::Status = review::operations::init;
    "dialogue.status": api::StatusRequest => api::Status = review::operations::status;
    "dialogue.list": api::ListRequest => api::Listing = review::operations::list;
    "dialogue.show": api::ShowRequest => api::Show = review::operations::show;
    "dialogue.absent": api::AbsentRequest => api::RunReport = review::operations::absent;
    "dialogue.decide": api::DecideRequest => api::Status = review::decide::decide;
    "dialogue.validate": api::ValidateRequest => api::Validation = review::operations::validate;
    "mail.send": mail::SendRequest => mail::Sent = app::mail::send;
    "mail.reply": mail::ReplyRequest => mail::Sent = app::mail::reply;
    "mail.close": mail::CloseRequest => mail::Message = app::mail::close;
    "mail.wait": mail::WaitRequest => mail::Awaited = app::mail::wait;
    "mail.inbox": mail::MailboxRequest => mail::Entries = app::mail::inbox;
    "mail.thread": mail::ThreadRequest => mail::Entries = app::mail::thread;
    "mail.read": mail::ReadRequest => mail::Entry = app::mail::read;
    "mail.gates": mail::GatesRequest => mail::Entries = app::mail::gates;
    "mail.join": mail::JoinRequest => mail::Channels = app::mail::join;
    "mail.leave": mail::LeaveRequest => mail::Channels = app::mail::leave;
    "mail.channels": mail::ChannelsRequest => mail::Channels = app::mail::channels;
    "mail.agents": mail::AgentsRequest => mail::Agents = app::mail::agents;
    "mail.register": mail::RegisterRequest => mail::Agent = app::mail::register;
    "mail.set-agent": mail::SetAgentRequest => mail::Agent = app::mail::set_agent;
    "mail.items": mail::ItemsRequest => mail::Items = app::mail::items;
    "mail.set-item": mail::SetItemRequest => mail::Item = app::mail::set_item;
    "mail.wake": mail::WakeRequest => mail::Woken = app::mail::wake;
    "mail.start-session": mail::StartSessionRequest => mail::SessionReport = app::mail::start_session;
    "mail.end-session": mail::EndSessionRequest => mail::SessionReport = app::mail::end_session;
    "mail.recover": mail::RecoverRequest => mail::Recovered = app::mail::recover;
    "mail.prune": mail::PruneRequest => mail::Pruned = app::mail::prune;
    "mail.configure": mail::ConfigureRequest => mail::MailSettings = app::mail::configure;
    "mail.check": mail::CheckRequest => mail::Checked = app::mail::check;
    "mail.copy": mail::CopyRequest => mail::Copied = app::mail::copy;
    "mail.create-token": mail::CreateTokenRequest => mail::IssuedToken = app::mail::create_token;
    "mail.tokens": mail::TokensRequest => mail::Tokens = app::mail::tokens;
    "mail.revoke-token": mail::RevokeTokenRequest => mail::Token = app::mail::revoke_token;
    "mail.add-peer": mail::AddPeerRequest => mail::Peer = app::mail::add_peer;
    "mail.peers": mail::PeersRequest => mail::Peers = app::mail::peers;
    "mail.remove-peer": mail::RemovePeerRequest => mail::Peer = app::mail::remove_peer;
    "server.handle": server::HandleRequest => server::Handled = crate::server::handle;
    "server.tend": server::TendRequest => server::Tended = crate::server::tend;
    "guard.check": guard::CheckRequest => guard::ProtocolCheck = app::guard::check;
    "guard.submit": guard::SubmitRequest => guard::Judgements = app::guard::submit;
    "guard.watch": guard::WatchRequest => guard::Judgements = app::guard::watch;
    "guard.status": guard::StatusRequest => guard::GuardStatus = app::guard::status;
    "guard.log": guard::LogRequest => guard::GuardLog = app::guard::log;
    "guard.bind": guard::BindRequest => guard::GuardedSystem = app::guard::channel::bind;
    "guard.enact": guard::EnactRequest => guard::EnactReport = app::enact::enact;
    "guard.notify": guard::NotifyRequest => guard::GuardEntry = app::enact::notify;
    "mesh.relay": mesh::RelayRequest => mesh::Relayed = crate::mesh::relay;
    "mesh.sync": mesh::SyncRequest => mesh::Relayed = crate::mesh::sync;
    "mesh.review-this-plan": mesh::ReviewPlanRequest => mesh::Relayed = crate::mesh::review_plan;
    "mesh.review-this-work": mesh::ReviewWorkRequest => mesh::Relayed = crate::mesh::review_work;
    "mesh.execute-this-plan": mesh::ExecuteRequest => mesh::Relayed = crate::mesh::execute;
    "mesh.execute-this-plan-part": mesh::ExecutePartRequest => mesh::Relayed = crate::mesh::execute_part;
    "mesh.invoke": mesh::InvokeRequest => mesh::Relayed = crate::mesh::invoke;
    "mesh.configure": mesh::ConfigureChannelsRequest => mesh::Relayed = crate::mesh::configure;
    "mesh.dangerous-new-session": mesh::NewSessionRequest => mesh::Relayed = crate::mesh::new_session;
    "mesh.interrupt": mesh::InterruptRequest => mesh::Relayed = crate::mesh::interrupt;
    "mesh.status": mesh::MeshStatusRequest => mesh::MeshStatus = crate::mesh::status;
    "mesh.log": mesh::MeshLogRequest => mesh::MeshLog = crate::mesh::log;
    "mesh.grant": mesh::GrantRequest => mesh::ChannelStatus = crate::mesh::grant;
    "mesh.answer": mesh::AnswerRequest => mesh::MeshEntry = crate::mesh::answer;
    "mesh.install-skill": mesh::InstallSkillRequest => mesh::InstalledSkill = crate::mesh::install_skill;
    "conformance.run": conformance::RunRequest => conformance::ConformanceReport = compat::dmp::run;
    "conformance.adapt": conformance::AdaptRequest => conformance::AdapterLine = compat::dmp::adapt;
    "madp.init": madp::InitRequest => Value = compat::madp::init;
    "madp.status": madp::StatusRequest => Value = compat::madp::status;
    "madp.next": madp::NextRequest => Value = compat::madp::next;
    "madp.run": madp::RunRequest => Value = compat::madp::run;
    "madp.validate": madp::ValidateRequest => Value = compat::madp::validate;
    "madp.owner-decide": madp::OwnerDecideRequest => Value = compat::madp::owner_decide;
    "madp.report": madp::ReportRequest => Value = compat::madp::report;
    "madp.canary": madp::CanaryRequest => Value = compat::madp::canary;
    "madp.claim": madp::ClaimRequest => Value = compat::madp::claim;
    "madp.prepare": madp::PrepareRequest => Value = compat::madp::prepare;
    "madp.complete": madp::CompleteRequest => Value = compat::madp::complete;
    "madp.release": madp::ReleaseRequest => Value = compat::madp::release;
}

/// As [`call`], for a program that is to hold no other operation's code.
///
/// # Errors
/// The same.
pub fn call_one<O: Operation + DeserializeOwned>(world: &dyn World, request: &str) -> Result<String, Refusal> {
    serde_json::to_string(&read::<O>(request)?.perform(world)?)
        .map_err(|error| Code::Internal.refuse(error.to_string()))
}

fn read<T: DeserializeOwned>(request: &str) -> Result<T, Refusal> {
    serde_json::from_str(request).map_err(|error| Code::BadRequest.refuse(format!("the request is malformed: {error}")))
}
