package bench

import (
	"testing"

	"transport/internal/folder"
	"transport/test/kit"
)

// BenchmarkFolder times what a folder adds to an export, and to a preview or an import.
func BenchmarkFolder(b *testing.B) {
	data := full(b, kit.SQLite).Bundle()
	dir := kit.Unpack(b, data)
	b.Run("first export", func(b *testing.B) {
		for b.Loop() {
			kit.Unpack(b, data)
		}
		size := 0
		files := kit.FilesIn(b, dir)
		for _, text := range files {
			size += len(text)
		}
		b.ReportMetric(float64(len(files)), "files")
		b.ReportMetric(float64(size)/1e6, "MB")
	})
	b.Run("export again", func(b *testing.B) {
		for b.Loop() {
			result, err := folder.Write(dir, kit.ContentOf(b, data))
			kit.Check(b, err)
			kit.Equal(b, "files written", result.Written, 0)
		}
	})
	b.Run("pack", func(b *testing.B) {
		for b.Loop() {
			kit.Pack(b, dir)
		}
	})
}
