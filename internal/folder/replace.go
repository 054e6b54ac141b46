package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sync/errgroup"
)

// A folder holds no secret and is shared through Git, so the umask alone says who may read it.
const (
	folderMode = 0o777
	fileMode   = 0o666
)

// stagingNote keeps the staging folder from being empty, which Git would not carry to another clone.
const stagingNote = stagingFolder + "/unfinished"

// replaceFiles writes all files to the staging folder before it changes any other.
func replaceFiles(root *os.Root, files []*exportFile, stale []string) error {
	_, err := root.Lstat(stagingFolder)
	wasUnfinished := err == nil
	if len(files)+len(stale) == 0 && !wasUnfinished {
		return nil
	}
	if err := stage(root, files); err != nil {
		if !wasUnfinished {
			_ = root.RemoveAll(stagingFolder) // If it stays, the folder is refused until the next export.
		}
		return fileError(root, stagingFolder, err)
	}
	// These go first, since a disk that ignores case may take one of them for a new file.
	for _, at := range stale {
		if err := root.Remove(at); err != nil {
			return fileError(root, at, err)
		}
		_ = root.Remove(path.Dir(at)) // Only an empty folder can be removed.
	}
	for _, f := range files {
		if err := moveIntoPlace(root, stagedPath(f), f.path); err != nil {
			return fileError(root, f.path, err)
		}
	}
	return root.RemoveAll(stagingFolder)
}

// stagedPath depends on the file's own path alone, so that two exports at once cannot swap two files.
func stagedPath(f *exportFile) string { return stagingFolder + "/" + hashOf(f.path)[:longHash] }

func stage(root *os.Root, files []*exportFile) error {
	if err := root.MkdirAll(stagingFolder, folderMode); err != nil {
		return err
	}
	if err := writeAnew(root, stagingNote, "An export into this folder has not finished. Run it again.\n"); err != nil {
		return err
	}
	// A disk makes several files durable in the time of one.
	const atOnce = 16
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, f := range files {
		group.Go(func() error { return writeAnew(root, stagedPath(f), f.text()) })
	}
	return group.Wait()
}

// writeAnew never opens what is there already, which may be a link.
func writeAnew(root *os.Root, at, text string) error {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := root.OpenFile(at, flags, fileMode)
	if errors.Is(err, fs.ErrExist) && root.Remove(at) == nil {
		file, err = root.OpenFile(at, flags, fileMode)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return file.Sync()
}

func moveIntoPlace(root *os.Root, from, to string) error {
	err := root.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) {
		if err = root.Mkdir(path.Dir(to), folderMode); err == nil {
			err = root.Rename(from, to)
		}
	}
	return err
}
