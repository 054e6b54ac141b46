package bench

import (
	"runtime"
	"testing"

	"transport/test/kit"
)

// BenchmarkOpenImport reports the memory that a server holds while one import waits at its review.
func BenchmarkOpenImport(b *testing.B) {
	data := full(b, kit.SQLite).Bundle()
	for _, state := range []struct{ name, sql string }{
		{"new", `DELETE FROM point; DELETE FROM device`},
		{"unchanged", `SELECT 1`},
		{"changed", `UPDATE point SET scan = 500`},
	} {
		b.Run(state.name, func(b *testing.B) {
			target := full(b, kit.SQLite)
			target.Exec(state.sql)
			var held float64
			for b.Loop() {
				admin := target.Serve(kit.Options{}).SignIn("admin")
				before := mebibytesInUse()
				admin.Upload(data).Review()
				held += mebibytesInUse() - before
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(held/float64(b.N), "MiB-held")
		})
	}
}

func mebibytesInUse() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}
