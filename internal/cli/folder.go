package cli

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/folder"
)

// readBundleOrFolder returns the bytes of a bundle file, or those of the unencrypted bundle that a folder packs to.
func readBundleOrFolder(path string, limits bundle.Size) ([]byte, error) {
	if !folder.Is(path) {
		return readBundle(path, limits)
	}
	content, err := readFolder(path, limits)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	size, err := bundle.Write(&packed, content, bundle.Lock{})
	if err != nil {
		return nil, err
	}
	return packed.Bytes(), size.CheckLimits(limits)
}

func readFolder(dir string, limits bundle.Size) (*bundle.Content, error) {
	content, err := folder.Read(dir, limits)
	return content, explainFolderError(dir, err)
}

// explainFolderError names the file within a folder that cannot be used.
func explainFolderError(dir string, err error) error {
	if pathErr, isAboutFile := errors.AsType[*fs.PathError](err); isAboutFile && pathErr.Path != dir {
		return explainFileError("file", entity.Visible(pathErr.Path), err)
	}
	return explainFileError("folder", dir, err)
}

// checkFolderFlags refuses the flags of an export that cannot go with --dir.
func checkFolderFlags(export api.Export, file bundleFileOptions) error {
	switch {
	case file.outPath != "":
		return errDirWithOut()
	case export.IncludeSecrets:
		return errDirWithSecrets()
	case file.passphraseFile != "":
		return errDirWithPassphrase()
	case file.signKey != signKeySettings{}:
		return errSignFolder()
	default:
		return nil
	}
}

// runFolderExport goes by way of a bundle in memory, which is what a server gives too.
func (a *app) runFolderExport(ctx context.Context, target api.Target, export api.Export, dir string) error {
	spinner := &progress{out: a.stderr}
	spinner.spin("Exporting")
	defer spinner.stop()
	export.NoEncrypt = true
	var packed bytes.Buffer
	exported, err := target.Export(ctx, &packed, export)
	if err != nil {
		return err
	}
	file, err := bundle.Read(&packed, bundle.NoLimits)
	if err != nil {
		return err
	}
	content, err := file.Unlock("")
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	files, err := folder.Write(dir, content)
	if err != nil {
		return explainFolderError(dir, err)
	}
	spinner.stop()
	for _, warning := range append(exported.Warnings, files.Warnings...) {
		a.note("Warning: %s", warning)
	}
	printLines(a.stdout, "Exported %s to %s: %s written, %s removed, %s unchanged.", exported.Summary(), dir,
		entity.Count(files.Written, "file", "files"), entity.Number(files.Removed), entity.Number(files.Unchanged))
	return nil
}

func errDirWithOut() error {
	return fault.New(fault.Usage, "An export writes a bundle with --out or a folder with --dir. Give one of them; "+
		"`transport pack` makes a bundle of a folder.")
}

func errDirWithSecrets() error {
	return fault.New(fault.Usage, "A folder never holds secrets. Leave out --include-secrets, "+
		"or write an encrypted bundle with --out.")
}

func errDirWithPassphrase() error {
	return fault.New(fault.Usage, "A folder is not encrypted. Leave out --passphrase-file, "+
		"and give it to `transport pack` when the folder has to travel.")
}

func errPackNeedsFolder(path string) error {
	return fault.New(fault.Usage, "%s is a file. Name a folder that `transport export --dir` wrote.", path)
}
