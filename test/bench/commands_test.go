package bench

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"transport/test/kit"
)

// usage is what one run of a program took.
type usage struct{ seconds, cpuSeconds, peakMiB float64 }

// usages has the runs of each step of a benchmark.
type usages map[string][]usage

// measure runs a program under GNU time, since the peak that Go reports includes that of this process.
func (u usages) measure(b *testing.B, step, program string, args ...string) {
	b.Helper()
	report := filepath.Join(b.TempDir(), "usage")
	run(b, kit.Program(b, "time"), append([]string{"-f", "%e %U %S %M", "-o", report, program}, args...)...)
	var took usage
	var user, system, peakKiB float64
	_, err := fmt.Sscan(string(kit.Read(b, report)), &took.seconds, &user, &system, &peakKiB)
	kit.Check(b, err)
	took.cpuSeconds, took.peakMiB = user+system, peakKiB/1024
	u[step] = append(u[step], took)
}

func (u usages) median(step string) usage {
	runs := slices.SortedFunc(slices.Values(u[step]), func(a, b usage) int { return cmp.Compare(a.seconds, b.seconds) })
	return runs[len(runs)/2]
}

// run requires a program to succeed, and returns its standard output.
func run(b *testing.B, program string, args ...string) string {
	b.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(b.Context(), program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%.2000s", command, err, &stderr)
	}
	return string(output)
}

func buildTransport(b *testing.B) (program string) {
	b.Helper()
	program = filepath.Join(b.TempDir(), "transport")
	run(b, "go", "build", "-o", program, kit.Root())
	return program
}

// BenchmarkCommands times whole commands on SQLite, each turn beside the floor: the sqlite3 shell loading the same,
// finished rows into the same tables. It logs the median run of each.
func BenchmarkCommands(b *testing.B) {
	transport, shell := buildTransport(b), kit.Program(b, "sqlite3")
	source, catalogFile := full(b, kit.SQLite), kit.Write(b, "catalog.yaml", catalog)
	load := []string{"PRAGMA foreign_keys = ON", "BEGIN"}
	for _, table := range []string{"device", "point"} {
		rows := kit.Write(b, table+".csv", run(b, shell, "-csv", source.DSN, "SELECT * FROM "+table))
		load = append(load, ".import --csv '"+rows+"' "+table)
	}
	load = append(load, "COMMIT")

	const count = "SELECT count(*) FROM point"
	took := usages{}
	var steps []string
	for b.Loop() {
		floor, target := kit.New(b, kit.SQLite, catalog, empty), kit.New(b, kit.SQLite, catalog, empty)
		bundle, dir := filepath.Join(b.TempDir(), "plant.bundle"), b.TempDir()
		steps = []string{"floor"}
		took.measure(b, "floor", shell, append([]string{"-bail", floor.DSN}, load...)...)
		floor.Want(count, fmt.Sprint(*points))
		command := func(step string, args ...string) {
			steps = append(steps, step)
			took.measure(b, step, transport, append(args, "--catalog", catalogFile)...)
		}
		command("export", "export", "--db", source.DSN, "--all", "--no-encrypt", "--out", bundle)
		command("import", "import", bundle, "--db", target.DSN, "--yes")
		target.Want(count, fmt.Sprint(*points))
		command("preview", "preview", bundle, "--db", target.DSN)
		command("drift", "drift", "--db", target.DSN)
		command("diff", "diff", source.DSN, target.DSN)
		command("undo", "undo", "1", "--db", target.DSN, "--yes", "--allow-deletes")
		target.Want(count, "0")
		command("export --dir", "export", "--db", source.DSN, "--all", "--dir", dir)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took.median("import").seconds/took.median("floor").seconds, "x-floor")
	for _, step := range steps {
		median := took.median(step)
		b.Logf("%-12s %6.2f s %5.2f times the floor %6.2f s of CPU %5.0f MiB",
			step, median.seconds, median.seconds/took.median("floor").seconds, median.cpuSeconds, median.peakMiB)
	}
}
