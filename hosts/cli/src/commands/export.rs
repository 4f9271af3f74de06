//! `onrecord export`.

use clap::Args;
use onrecord::api::ExportFormat;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Secrets, Target};
use crate::runner::{Runner, checked};
use crate::{render, terminal};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    forms: Forms,
    /// Name the signer by this OpenSSH allowed-signers file, and require its signature
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<String>,
    /// Replace the file even if it is no earlier export
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    secrets: Secrets,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Forms {
    /// One page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<String>,
    /// Markdown for a pull request or a decision log
    #[arg(long, value_name = "FILE")]
    markdown: Option<String>,
    /// One file that validate checks with no repository
    #[arg(long, value_name = "FILE")]
    record: Option<String>,
    /// The findings, as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    sarif: Option<String>,
    /// The body of one pull-request review with inline comments, for gh api
    #[arg(long, value_name = "FILE")]
    github: Option<String>,
}

pub fn run(runner: Runner, given: Export) -> Result<Exit, Refusal> {
    let Forms { html, markdown, record, sarif, github } = given.forms;
    let forms = [
        (ExportFormat::Html, html),
        (ExportFormat::Markdown, markdown),
        (ExportFormat::Record, record),
        (ExportFormat::Sarif, sarif),
        (ExportFormat::Github, github),
    ];
    let (format, output) = forms.into_iter().find(|(_, path)| path.is_some()).unwrap_or_default();
    let request = api::ExportRequest::default()
        .dialogue(given.target.dialogue)
        .format(format)
        .output(output.filter(|path| path != "-"))
        .allowed_signers(given.allowed_signers)
        .force(given.force)
        .allow_secrets(given.secrets.allow_secret);
    let exit = runner.answer(&request, checked(render::dialogue::export, |export| export.ok))?;
    if exit == Exit::Refused && !runner.json {
        terminal::complain("warning: the record is not valid; onrecord validate says why\n");
    }
    Ok(exit)
}
