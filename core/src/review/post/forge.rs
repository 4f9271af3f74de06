//! The same few things on GitHub, GitLab and Gitea: a pull request, its comments and its threads.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::client::Client;
use crate::api::ForgeKind::{Gitea, Github, Gitlab};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Passed;
use crate::review::export::github::Inline;

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) { repository(owner: $owner, name: $name) { \
    pullRequest(number: $number) { reviewThreads(first: 100, after: $after) { pageInfo { hasNextPage endCursor } \
    nodes { id isResolved comments(first: 1) { nodes { body viewerDidAuthor } } } } } } }";
const RESOLVE: &str = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }";
/// Whose comments the token of a workflow writes. It cannot ask who it is.
const WORKFLOW: &str = "github-actions[bot]";

/// Gitea 1.25 has no request that resolves a thread, so its first comment gains this line.
const CLOSED: &str = "**This finding is closed.**";

pub struct Pull<'a> {
    client: &'a Client<'a>,
    /// As the forge gave it.
    found: Value,
    /// Anyone can write our marks into a comment, so only this account's comments count.
    me: String,
}

pub struct Comment {
    pub id: String,
    pub body: String,
    pub is_resolved: bool,
}

fn text(value: &Value, pointer: &str) -> String {
    value.text_at(pointer).map_or_else(|| value.at(pointer).to_string(), String::from)
}

impl Client<'_> {
    fn repository(&self) -> String {
        match self.kind {
            Github | Gitea => format!("repos/{}", self.project),
            Gitlab => format!("projects/{}", utf8_percent_encode(&self.project, NON_ALPHANUMERIC)),
        }
    }

    fn pulls(&self) -> String {
        format!("{}/{}", self.repository(), if self.kind == Gitlab { "merge_requests" } else { "pulls" })
    }

    fn graphql(&self, query: &str, variables: &Value) -> Result<Value> {
        let url = format!("{}/graphql", self.api.trim_end_matches("/v3"));
        let answer = self.send("POST", &url, Some(&json!({ "query": query, "variables": variables })))?;
        match answer.text_at("/errors/0/message") {
            Some(message) => {
                Err(Code::Forbidden.refuse(format!("github refused: {}", crate::base::text::excerpt(message, 300))))
            }
            None => Ok(answer),
        }
    }
}

impl<'a> Pull<'a> {
    /// Its head must be the reviewed commit. A review of anything else may quote code that was never pushed.
    pub fn find(client: &'a Client<'a>, number: Option<u64>, commit: &str) -> Result<Self> {
        let (head, key, open) =
            if client.kind == Gitlab { ("/sha", "/iid", "opened") } else { ("/head/sha", "/number", "open") };
        let mut numbers = Vec::from_iter(number);
        if number.is_none() {
            let all = client.list(&format!("{}?state={open}", client.pulls()))?;
            numbers.extend(
                all.iter().filter(|pull| pull.text_at(head) == Some(commit)).filter_map(|pull| pull.count_at(key)),
            );
        }
        if numbers.len() > 1 {
            return Err(Code::BadRequest
                .refuse("several pull requests have the reviewed commit")
                .hint("Name one: --pull NUMBER"));
        }
        let found = numbers.first().map(|number| client.get(&format!("{}/{number}", client.pulls()))).transpose()?;
        let found = found.filter(|pull| pull.text_at(head) == Some(commit)).ok_or_else(|| {
            let refusal = Code::NotFound.refuse("no open pull request has the reviewed commit as its head");
            refusal.hint("Push the branch and open one. If it has moved on since: onrecord review")
        })?;
        let me = match client.get("user") {
            Err(refusal) if client.kind == Github && refusal.is(Code::Forbidden) => WORKFLOW.into(),
            user => text(&user?, if client.kind == Gitlab { "/username" } else { "/login" }),
        };
        Ok(Self { client, found, me })
    }

    pub fn number(&self) -> u64 {
        self.found.count_at("/iid").or(self.found.count_at("/number")).unwrap_or_default()
    }

    pub fn url(&self) -> String {
        self.found.text_at("/web_url").or(self.found.text_at("/html_url")).unwrap_or_default().into()
    }

    fn path(&self) -> String {
        format!("{}/{}", self.client.pulls(), self.number())
    }

    fn comments_path(&self) -> String {
        match self.client.kind {
            Github | Gitea => format!("{}/issues/{}/comments", self.client.repository(), self.number()),
            Gitlab => format!("{}/notes", self.path()),
        }
    }

    fn is_mine(&self, comment: &Value) -> bool {
        comment.text_at("/user/login").or(comment.text_at("/author/username")) == Some(&self.me)
    }

    /// This account's comments on the pull request as a whole.
    pub fn comments(&self) -> Result<Vec<Comment>> {
        let all = self.client.list(&self.comments_path())?;
        let own = all.iter().filter(|comment| self.is_mine(comment));
        Ok(own
            .map(|comment| Comment { id: text(comment, "/id"), body: text(comment, "/body"), is_resolved: false })
            .collect())
    }

    pub fn write_comment(&self, replaced: Option<&Comment>, body: &Passed) -> Result<()> {
        let (method, path) = match (replaced, self.client.kind) {
            (None, _) => ("POST", self.comments_path()),
            (Some(old), Github | Gitea) => {
                ("PATCH", format!("{}/issues/comments/{}", self.client.repository(), old.id))
            }
            (Some(old), Gitlab) => ("PUT", format!("{}/{}", self.comments_path(), old.id)),
        };
        self.client.write(method, &path, &json!({ "body": body.text() })).map(drop)
    }

    /// The threads on lines that this account began, each with its first comment.
    pub fn threads(&self) -> Result<Vec<Comment>> {
        let mut threads = Vec::new();
        match self.client.kind {
            Github => return self.threads_on_github(),
            Gitlab => {
                for thread in self.client.list(&format!("{}/discussions", self.path()))? {
                    let first = thread.at("/notes/0");
                    let is_resolved = *first.at("/resolved") == true;
                    threads.extend(self.is_mine(first).then(|| Comment {
                        id: text(&thread, "/id"),
                        body: text(first, "/body"),
                        is_resolved,
                    }));
                }
            }
            Gitea => {
                for review in
                    self.client.list(&format!("{}/reviews", self.path()))?.iter().filter(|review| self.is_mine(review))
                {
                    let comments =
                        self.client.get(&format!("{}/reviews/{}/comments", self.path(), text(review, "/id")))?;
                    for comment in comments.list_at("") {
                        let body = text(comment, "/body");
                        let is_resolved = !comment.at("/resolver").is_null() || body.starts_with(CLOSED);
                        threads.push(Comment { id: text(comment, "/id"), body, is_resolved });
                    }
                }
            }
        }
        Ok(threads)
    }

    fn threads_on_github(&self) -> Result<Vec<Comment>> {
        let (owner, name) = self.client.project.split_once('/').unwrap_or_default();
        let mut threads = Vec::new();
        let mut after = Value::Null;
        loop {
            let answer = self
                .client
                .graphql(THREADS, &json!({ "owner": owner, "name": name, "number": self.number(), "after": after }))?;
            let page = answer.at("/data/repository/pullRequest/reviewThreads");
            for thread in
                page.list_at("/nodes").iter().filter(|thread| *thread.at("/comments/nodes/0/viewerDidAuthor") == true)
            {
                let is_resolved = *thread.at("/isResolved") == true;
                threads.push(Comment {
                    id: text(thread, "/id"),
                    body: text(thread, "/comments/nodes/0/body"),
                    is_resolved,
                });
            }
            let next = page.at("/pageInfo/endCursor");
            if *page.at("/pageInfo/hasNextPage") != true || *next == after {
                return Ok(threads);
            }
            after = next.clone();
        }
    }

    pub fn begin_thread(&self, place: &Inline, body: &Passed) -> Result<()> {
        let Inline { path, line, old_path, old_line, .. } = place;
        let body = body.text();
        let head = self.found.at("/head/sha");
        let (folder, request) = match self.client.kind {
            Github => {
                ("comments", json!({ "body": body, "commit_id": head, "path": path, "line": line, "side": "RIGHT" }))
            }
            Gitea => {
                let comment = json!({ "body": body, "path": path, "new_position": line });
                ("reviews", json!({ "event": "COMMENT", "commit_id": head, "comments": [comment] }))
            }
            Gitlab => {
                let [base, start, head] =
                    ["base", "start", "head"].map(|end| self.found.at(&format!("/diff_refs/{end}_sha")));
                // GitLab works these out after a merge request is opened.
                if head.is_null() {
                    return Err(Code::Forbidden.refuse("gitlab has no diff of it yet, so post again in a moment"));
                }
                let mut position = json!({
                    "position_type": "text", "base_sha": base, "start_sha": start, "head_sha": head,
                    "old_path": old_path, "new_path": path, "new_line": line,
                });
                // It knows a line that the change leaves as it was only by both of its numbers.
                if let Some(old_line) = old_line {
                    crate::base::json::extend(&mut position, json!({ "old_line": old_line }));
                }
                ("discussions", json!({ "body": body, "position": position }))
            }
        };
        self.client.write("POST", &format!("{}/{folder}", self.path()), &request).map(drop)
    }

    pub fn resolve(&self, thread: &Comment) -> Result<()> {
        let Comment { id, body, .. } = thread;
        let done = match self.client.kind {
            Github => self.client.graphql(RESOLVE, &json!({ "id": id })),
            Gitlab => {
                self.client.write("PUT", &format!("{}/discussions/{id}", self.path()), &json!({ "resolved": true }))
            }
            Gitea => {
                let path = format!("{}/issues/comments/{id}", self.client.repository());
                self.client.write("PATCH", &path, &json!({ "body": format!("{CLOSED}\n\n{body}") }))
            }
        };
        done.map(drop)
    }
}
