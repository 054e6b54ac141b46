package cli

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by `task build`, and when a release is built.
var version string

// unknownVersion is the version of a build that records no commit.
const unknownVersion = "unknown"

// buildVersion returns one word: the release's name, or else the commit.
func buildVersion() string {
	return cmp.Or(version, recordedCommit(), unknownVersion)
}

// recordedCommit returns the commit that Go put in the program, spelled as `git describe` would, or nothing.
func recordedCommit() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	var commit, suffix string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = setting.Value[:min(12, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			suffix = "-dirty"
		}
	}
	if commit == "" {
		return ""
	}
	return commit + suffix
}

// explainVersion says what --version prints. The template calls its function only then, so no other command runs git.
func explainVersion(root *cobra.Command) {
	text := "transport {{.Version}}\n"
	if root.Version == unknownVersion {
		cobra.AddTemplateFunc("sourceCommit", sourceCommit)
		text += "Go recorded no commit in this build, as with `go run`, -buildvcs=false or a git worktree.\n" +
			"{{with sourceCommit .Context}}The clone that it was built from is now at commit {{.}}.\n{{end}}" +
			"To record the commit, build with `task build`.\n"
	}
	root.SetVersionTemplate(text)
}

// sourceCommit returns the present commit of the clone that the program was built from, if that is still there.
func sourceCommit(ctx context.Context) string {
	_, file, _, _ := runtime.Caller(0)
	clone := filepath.Join(file, "..", "..", "..")
	// Under -trimpath the path is relative. Without a .git of its own, the folder may lie in some other clone.
	if !filepath.IsAbs(clone) || !fileExists(filepath.Join(clone, ".git")) {
		return ""
	}
	git := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*")
	git.Dir = clone
	commit, _ := git.Output() // Without git there is no commit to give, and the rest of the text still holds.
	return strings.TrimSpace(string(commit))
}
