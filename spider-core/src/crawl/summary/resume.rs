//! What a job changes in a summary, when one run takes several processes.

use super::counts::Summary;

impl Summary {
    /// Its failed pages have been queued again, and are counted anew when they are done.
    pub(crate) fn forget_failures(&mut self) {
        self.pages = self.pages.saturating_sub(self.failed_pages.saturating_sub(self.unfetched));
        self.failed_pages = 0;
        self.unfetched = 0;
        self.failures.clear();
        self.lasting_block = None;
        for rule in &mut self.rules {
            rule.pages = rule.pages.saturating_sub(rule.failed);
            rule.failed = 0;
            rule.unfetched = 0;
            rule.losses.clear();
        }
    }

    /// Takes what another process has found when it ended the run.
    pub(crate) fn adopt_verdict(&mut self, ended: &Self) {
        self.verdict = ended.verdict;
        self.reasons.clone_from(&ended.reasons);
        self.accepted = ended.accepted;
        self.changes.clone_from(&ended.changes);
        self.repeated_keys = ended.repeated_keys;
        self.repeated_key.clone_from(&ended.repeated_key);
    }
}
