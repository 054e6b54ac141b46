//go:build unix

package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// wouldLockOwnerOut reports whether a file is in WAL, is open nowhere, and may be written by its owner but not
// by this user. SQLite would leave -wal and -shm files of this user's, which the owner could not write.
func wouldLockOwnerOut(path string) bool {
	const mayWrite, ownerMayWrite = 2, 0o200
	info, err := os.Stat(path)
	if err != nil || info.Mode()&ownerMayWrite == 0 || !errors.Is(syscall.Access(path, mayWrite), os.ErrPermission) {
		return false
	}
	// SQLite makes them beside the file itself, and not beside a link to it.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return false
	}
	_, err = os.Stat(path + "-shm")
	return errors.Is(err, os.ErrNotExist) && isInWAL(path)
}

// isInWAL reads the file's header itself, since asking SQLite would make those files.
func isInWAL(path string) bool {
	const writeVersionOffset, walVersion = 18, 2
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var version [1]byte
	_, err = file.ReadAt(version[:], writeVersionOffset)
	return err == nil && version[0] == walVersion
}
