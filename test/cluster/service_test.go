package cluster

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"transport/test/kit"
)

func TestTheServiceCommandPointsToSystemdHere(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"service", "install", "--db", "x.db"}, {"service", "uninstall"}} {
		command := exec.CommandContext(t.Context(), os.Args[0], args...)
		output, _ := command.CombinedOutput()
		kit.Has(t, string(output), "Only Windows", "transport.service")
		kit.Equal(t, "the exit code", command.ProcessState.ExitCode(), 2)
	}
}

// windows is a Wine of its own, with the program in its working folder.
type windows struct {
	t      *testing.T
	folder string
	// events is the file to which Wine prints what services put in the event log.
	events string
}

func startWindows(t *testing.T) *windows {
	t.Helper()
	wine, server, linker := kit.Program(t, "wine"), kit.Program(t, "wineserver"), kit.Program(t, "ld")
	w := &windows{t: t, folder: t.TempDir(), events: kit.Write(t, "events", "")}
	prefix := t.TempDir()
	t.Setenv("WINEPREFIX", prefix)
	t.Setenv("WINEDEBUG", "-all,+eventlog")
	t.Setenv("WINEDLLOVERRIDES", "mscoree,mshtml=")
	// Wine's own processes inherit this output and keep it open, so it is a file and no pipe.
	events, err := os.OpenFile(w.events, os.O_WRONLY|os.O_APPEND, 0)
	kit.Check(t, err)
	defer events.Close()
	run := func(program string, args ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), program, args...)
		command.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
		command.Stderr = events
		if err := command.Run(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, kit.Read(t, w.events))
		}
	}
	// GOFLAGS may ask for the race detector, which would need a C compiler for Windows.
	run("go", "build", "-race=false", "-trimpath", "-o", filepath.Join(w.folder, "transport.exe"), "transport")
	run(server, "--persistent")
	t.Cleanup(func() {
		for _, flag := range []string{"--kill", "--wait"} {
			kit.Check(t, exec.CommandContext(context.Background(), server, flag).Run())
		}
	})
	run(wine, "wineboot")

	// Go takes its random numbers from a library that Wine 8 lacks. This one passes the call on to an older one.
	library := filepath.Join(prefix, "drive_c", "windows", "system32", "bcryptprimitives.dll")
	if _, err := os.Stat(library); errors.Is(err, os.ErrNotExist) {
		exports := kit.Write(t, "exports.def", "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
		run(linker, "-m", "i386pep", "--shared", "-e", "0", "-o", library, exports)
	}
	return w
}

// run returns a command's output and exit code.
func (w *windows) run(args ...string) (string, int) {
	command := exec.CommandContext(w.t.Context(), "wine", args...)
	command.Dir = w.folder
	// The exit code stands for the error.
	output, _ := command.CombinedOutput()
	return string(output), command.ProcessState.ExitCode()
}

// service runs `transport service`, and requires an exit code and some words.
func (w *windows) service(exit int, words string, args ...string) {
	w.t.Helper()
	output, code := w.run(append([]string{"transport.exe", "service"}, args...)...)
	kit.Has(w.t, output, words)
	kit.Equal(w.t, "the exit code", code, exit)
}

// waitFor waits until the service is in a state and past a checkpoint, and returns its status.
func (w *windows) waitFor(state string, checkpoint int64) (status string) {
	w.t.Helper()
	pattern := regexp.MustCompile(`(?s)STATE +: \d+ +` + state + `.*CHECKPOINT +: (\w+)`)
	kit.Eventually(w.t, "the service is "+state, func() bool {
		status, _ = w.run("sc", "query", "Transport")
		found := pattern.FindStringSubmatch(status)
		if found == nil {
			return false
		}
		reached, err := strconv.ParseInt(found[1], 0, 64)
		kit.Check(w.t, err)
		return reached >= checkpoint
	})
	return status
}

func TestTheWindowsServiceUnderWine(t *testing.T) {
	// This test is not parallel, since it sets Wine's environment variables.
	w := startWindows(t)
	n := deploy(t)
	source, _ := kit.Demo(t)
	dsn := strings.Replace(n.DSN, "//transport@", "//transport_app:hunter2@", 1)
	catalog := kit.Read(t, kit.Root("internal", "plant", "catalog.yaml"))
	kit.Check(t, os.WriteFile(filepath.Join(w.folder, "my catalog.yaml"), catalog, 0o600))
	install := []string{"install", "--db", dsn, "--no-migrate", "--catalog", "my catalog.yaml",
		"--listen", n.addresses[0], "--lock-wait-seconds", "120"}

	w.service(1, "No service named Transport", "uninstall")
	w.service(2, "not installed by Transport", "uninstall", "--name", "Spooler")
	w.service(1, "missing.yaml cannot be opened", "install", "--db", dsn, "--catalog", "missing.yaml")
	w.service(2, "--account-password-file", "install", "--db", dsn, "--account", `PLANT\transport`)
	w.service(0, `runs as NT SERVICE\Transport`, install...)
	w.service(2, "already installed", install...)
	const key = `HKLM\SYSTEM\CurrentControlSet\Services\Transport`
	public, _ := w.run("reg", "query", key)
	kit.Has(t, public, "service run --name Transport", "Start    REG_DWORD    0x2")
	kit.Lacks(t, public, "hunter2")

	// The first node still has the address.
	w.run("sc", "start", "Transport")
	kit.Has(t, w.waitFor("STOPPED", 0), "SERVICE_EXIT_CODE  : 2")
	kit.Has(t, string(kit.Read(t, w.events)), "Transport cannot serve. The server cannot start")

	n.nodes[0].Stop(os.Interrupt)
	w.run("sc", "start", "Transport")
	w.waitFor("RUNNING", 0)
	n.node(0).Get("/readyz").Want(http.StatusOK)

	holder, err := n.DB.BeginTx(t.Context(), nil)
	kit.Check(t, err)
	_, err = holder.ExecContext(t.Context(), `LOCK TABLE binding IN SHARE MODE`)
	kit.Check(t, err)
	outcome := n.importOn(0, source.Locked(), "")
	n.waitForLocks(1)
	w.run("sc", "stop", "Transport")
	w.waitFor("STOP_PENDING", 3)
	kit.Check(t, holder.Rollback())
	kit.Check(t, <-outcome)
	kit.Has(t, w.waitFor("STOPPED", 0), "WIN32_EXIT_CODE    : 0")
	n.Want(`SELECT COUNT(*) FROM binding`, "542")
	kit.Lacks(t, string(kit.Read(t, w.events)), "hunter2")

	w.run("sc", "start", "Transport")
	w.waitFor("RUNNING", 0)
	w.service(0, "Stopping the service", "uninstall")
	kit.Eventually(t, "the settings are gone", func() bool {
		_, code := w.run("reg", "query", key)
		return code != 0
	})
	w.service(1, "No service named Transport", "uninstall")
}
