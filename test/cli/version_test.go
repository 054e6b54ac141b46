package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"transport/test/kit"
)

func TestABuildFromACloneGivesItsCommit(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(kit.Root(".git")); err != nil {
		kit.Missing(t, "a clone")
	}
	run := func(program string, args ...string) string {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	commit := run(kit.Program(t, "git"), "rev-parse", "HEAD")[:12]
	program := filepath.Join(t.TempDir(), "transport")
	for flag, words := range map[string]string{
		"-buildvcs=auto":  commit,
		"-buildvcs=false": "is now at commit " + commit,
		"-ldflags=-w -X transport/internal/cli.version=v9": "transport v9\n",
	} {
		// Leaving out the debugger's tables shortens the link. A later -ldflags takes this one's place.
		run("go", "build", "-ldflags=-w", flag, "-o", program, "transport")
		kit.Has(t, run(program, "--version"), words)
	}
}
