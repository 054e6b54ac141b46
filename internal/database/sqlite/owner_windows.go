package sqlite

// wouldLockOwnerOut is never so here, since a new file takes its rights from its folder.
func wouldLockOwnerOut(string) bool { return false }
