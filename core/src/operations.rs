//! The table that ties each export of the component to its request, its answer and its code.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::{self, Operation, madp};
use crate::app;
use crate::refusal::{Code, Refusal};
use crate::world::World;

macro_rules! operations {
    ($($name:literal: $request:ty => $answer:ty = $function:path;)*) => {
        $(impl Operation for $request {
            const NAME: &'static str = $name;
            type Answer = $answer;
        })*

        /// The name of every operation, as `interface.function`.
        pub const OPERATIONS: &[&str] = &[$($name),*];

        /// Runs one operation to its end.
        ///
        /// # Errors
        /// A [`Refusal`] says why it did not happen. An invalid record is an answer of `validate`, not an error.
        pub fn call(world: &dyn World, operation: &str, request: &str) -> Result<String, Refusal> {
            match operation {
                $($name => {
                    let answer: $answer = $function(world, &read::<$request>(request)?)?;
                    serde_json::to_string(&answer).map_err(|error| Code::Internal.refuse(error.to_string()))
                })*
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

            use crate::dialogue::{archive, definition::Definition, evidence, seal, state::State};
            let documents = [
                ("definition", of!(Definition)),
                ("state", of!(State)),
                ("evidence", of!(evidence::Evidence)),
                ("evidence-proof", of!(evidence::Proof)),
                ("statement", of!(seal::Statement)),
                ("record", of!(archive::RecordFile)),
                ("absence", of!(api::Absence)),
                ("failed-attempt", of!(api::FailedAttempt)),
                ("event", written().into_root_schema_for::<api::Event>()),
                ("refusal", written().into_root_schema_for::<Refusal>()),
                $((concat!($name, ".request"), of!($request)), (concat!($name, ".answer"), written().into_root_schema_for::<$answer>()),)*
            ];
            // MADP's answers are MADP's to describe.
            let ours = documents.into_iter().filter(|(name, _)| !(name.starts_with("madp.") && name.ends_with(".answer")));
            ours.map(|(name, schema)| (format!("{name}.json"), schema.to_value())).collect()
        }
    };
}

operations! {
    "app.new": api::NewRequest => api::Template = app::template::new;
    "app.run": api::RunRequest => api::RunReport = app::run::run;
    "app.review": api::ReviewRequest => api::ReviewReport = app::review::review;
    "app.demo": api::DemoRequest => api::Demo = app::demo::demo;
    "app.export": api::ExportRequest => api::Export = app::export::export;
    "app.doctor": api::DoctorRequest => api::Checkup = app::doctor::doctor;
    "dialogue.init": api::InitRequest => api::Status = app::steps::init;
    "dialogue.status": api::StatusRequest => api::Status = app::steps::status;
    "dialogue.list": api::ListRequest => api::Listing = app::steps::list;
    "dialogue.show": api::ShowRequest => api::Show = app::steps::show;
    "dialogue.absent": api::AbsentRequest => api::RunReport = app::steps::absent;
    "dialogue.decide": api::DecideRequest => api::Status = app::steps::decide;
    "dialogue.validate": api::ValidateRequest => api::Validation = app::steps::validate;
    "madp.init": madp::InitRequest => Value = app::madp::init;
    "madp.status": madp::StatusRequest => Value = app::madp::status;
    "madp.next": madp::NextRequest => Value = app::madp::next;
    "madp.run": madp::RunRequest => Value = app::madp::run;
    "madp.validate": madp::ValidateRequest => Value = app::madp::validate;
    "madp.owner-decide": madp::OwnerDecideRequest => Value = app::madp::owner_decide;
    "madp.report": madp::ReportRequest => Value = app::madp::report;
    "madp.canary": madp::CanaryRequest => Value = app::madp::canary;
    "madp.claim": madp::ClaimRequest => Value = app::madp::claim;
    "madp.prepare": madp::PrepareRequest => Value = app::madp::prepare;
    "madp.complete": madp::CompleteRequest => Value = app::madp::complete;
    "madp.release": madp::ReleaseRequest => Value = app::madp::release;
}

fn read<T: DeserializeOwned>(request: &str) -> Result<T, Refusal> {
    serde_json::from_str(request).map_err(|error| Code::BadRequest.refuse(format!("the request is malformed: {error}")))
}
