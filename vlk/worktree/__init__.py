"""Looking at the worktree, to know what changed between a failure and its pass, whoever changed it."""
