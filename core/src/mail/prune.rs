//! Deletes old threads (§13.8).

use super::a2a::relay::RELAY_ENDED;
use super::engine::{Caller, Engine};
use super::store::cells;
use super::terms;
use crate::api::mail::Pruned;
use crate::base::refusal::Result;

/// Threads looked at in one transaction, so that senders are never kept waiting for long.
const BATCH: u64 = 500;

const IN_THREAD: &str = "IN (SELECT id FROM mail_messages WHERE thread = ?1)";

impl Engine<'_> {
    pub fn prune(&self, caller: &Caller, days: u64, dry_run: bool) -> Result<Pruned> {
        let cutoff = terms::timestamp(self.host.now_ms().saturating_sub(days.saturating_mul(86_400_000)));
        let unsettled = format!(
            "SELECT 1 FROM mail_questions WHERE id {IN_THREAD} AND (answer IS NULL OR effect = 'due') UNION ALL \
             SELECT 1 FROM mail_deliveries d WHERE message {IN_THREAD} AND state || '' IN ('held', 'sending') AND NOT {RELAY_ENDED} UNION ALL \
             SELECT 1 FROM a2a_relays WHERE thread = ?1 AND due_ms IS NOT NULL"
        );
        let mut total = Pruned { dry_run, ..Pruned::default() };
        let mut after = Some(String::new());
        while let Some(from) = after {
            (total, after) = self.write(|transaction| {
                transaction.require_decider(caller, "delete mail")?;
                let sql = "SELECT thread, count(*), max(created_at) FROM mail_messages WHERE thread > ?1 GROUP BY thread ORDER BY thread LIMIT ?2";
                let threads = transaction.rows(sql, cells![from, BATCH])?;
let mut total = total.clone();
                for thread in threads.iter().filter(|thread| thread.text(2) <= cutoff) {
                    if transaction.row(&unsettled, cells![thread.text(0)])?.is_some() || transaction.has_work_in_hand(&thread.text(0))? {
                        total.kept += 1;
                        continue;
                    }
                    (total.threads, total.messages) = (total.threads + 1, total.messages + thread.number(1) as usize);
                    for rows in ["a2a_tasks WHERE id", "a2a_relays WHERE message", "mail_deliveries WHERE message", "mail_questions WHERE id", "mail_messages WHERE id"].iter().filter(|_| !dry_run) {
                        transaction.run(&format!("DELETE FROM {rows} {IN_THREAD}"), cells![thread.text(0)]);
                    }
                    for table in ["mail_heads", "mail_parties"].iter().filter(|_| !dry_run) {
                        transaction.run(&format!("DELETE FROM {table} WHERE thread = ?1"), cells![thread.text(0)]);
                    }
                }
                Ok((total, threads.last().map(|last| last.text(0))))
            })?;
        }
        Ok(total)
    }
}
