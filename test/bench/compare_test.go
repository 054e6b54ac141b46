package bench

import (
	"fmt"
	"testing"
	"time"

	"transport/test/kit"
)

// handChanges are the states in which a target is compared, each with the share of its devices that a hand has changed.
var handChanges = []struct {
	name    string
	percent int
}{{"unchanged", 0}, {"one in 100 changed", 1}, {"all changed", 100}}

// eachState runs a benchmark on a target that has imported the source's plant, with ever more devices changed by hand.
func eachState(b *testing.B, work func(b *testing.B, source, target *kit.Env, data []byte, changed int)) {
	b.Helper()
	each(b, func(b *testing.B, dialect string, source *kit.Env, data []byte) {
		target := kit.New(b, dialect, catalog, empty)
		target.Import(data, "")
		for _, state := range handChanges {
			target.Exec(fmt.Sprintf(
				`UPDATE point SET scan = 500 WHERE name = 'Signal 3' AND device_id %% 100 < %d`, state.percent))
			b.Run(state.name, func(b *testing.B) { work(b, source, target, data, *points/25*state.percent/100) })
		}
	})
}

// It also reports the time against a preview of the bundle that the target has imported.
func BenchmarkDrift(b *testing.B) {
	eachState(b, func(b *testing.B, _, target *kit.Env, data []byte, changed int) {
		timeAgainst(b, "x-preview",
			func() { target.Preview(data, "") },
			func() { kit.Equal(b, "drifted", len(target.Drifted()), changed) },
		)
	})
}

// It also reports the time against an export of each of the two databases.
func BenchmarkDiff(b *testing.B) {
	eachState(b, func(b *testing.B, source, target *kit.Env, _ []byte, changed int) {
		timeAgainst(b, "x-two-exports",
			func() { source.Bundle(); target.Bundle() },
			func() { kit.Equal(b, "different", len(target.Differences(source.Side(), target.Side())), changed) },
		)
	})
}

// timeAgainst times work. It runs a yardstick before each turn, so that the two meet the same load on the machine.
func timeAgainst(b *testing.B, unit string, yardstick, work func()) {
	b.Helper()
	var took time.Duration
	for b.Loop() {
		b.StopTimer()
		start := time.Now()
		yardstick()
		took += time.Since(start)
		b.StartTimer()
		work()
	}
	b.ReportMetric(b.Elapsed().Seconds()/took.Seconds(), unit)
}
