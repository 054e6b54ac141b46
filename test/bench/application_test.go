package bench

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"transport/test/kit"
)

const (
	writers               = 8
	transactionsPerSecond = 200
	rowsPerTransaction    = 5
)

// experience is what the application's writers saw.
type experience struct {
	mu        sync.Mutex
	committed int
	aborted   int
	longest   time.Duration
}

func (e *experience) note(took time.Duration, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.longest = max(e.longest, took)
	if err != nil {
		e.aborted++
		return
	}
	e.committed++
}

// insertSamples runs one writer of an application that only inserts, until ctx ends.
func insertSamples(ctx context.Context, conn *pgx.Conn, seen *experience) {
	const insert = `INSERT INTO sample SELECT unnest($1::int[]), 0`
	ticker := time.NewTicker(writers * time.Second / transactionsPerSecond)
	defer ticker.Stop()
	for ctx.Err() == nil {
		<-ticker.C
		pointIDs := make([]int, rowsPerTransaction)
		for i := range pointIDs {
			pointIDs[i] = 1 + rand.N(*points)
		}
		start := time.Now()
		_, err := conn.Exec(context.WithoutCancel(ctx), insert, pointIDs)
		seen.note(time.Since(start), err)
	}
}

// underLoad does some work while the application runs, and adds to what that has seen.
func underLoad(b *testing.B, dsn string, seen *experience, work func()) {
	b.Helper()
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for range writers {
		conn, err := pgx.Connect(ctx, dsn)
		kit.Check(b, err)
		running.Go(func() {
			insertSamples(ctx, conn, seen)
			_ = conn.Close(b.Context()) // The writer has nothing under way.
		})
	}
	work()
}

func BenchmarkBesideAnApplication(b *testing.B) {
	const neighbour = `
		CREATE TABLE sample (point_id int NOT NULL REFERENCES point, value float NOT NULL);
		ALTER TABLE point ADD position int UNIQUE`
	source, target := full(b, kit.Postgres), full(b, kit.Postgres)
	source.Exec(neighbour)
	target.Exec(neighbour)
	for _, c := range []struct{ name, change string }{
		{"nothing", `SELECT 1`},
		{"one device", `UPDATE point SET scan = scan + 1 WHERE device_id = 1`},
		{"every point", `UPDATE point SET scan = scan + 1`},
		{"a unique column of every point", `UPDATE point SET position = COALESCE(position, id) + 10000000`},
	} {
		b.Run(c.name, func(b *testing.B) {
			var seen experience
			for b.Loop() {
				b.StopTimer()
				source.Exec(c.change)
				job := target.Job(source.Bundle(), "", true)
				job.Detail = "changed"
				b.StartTimer()
				underLoad(b, target.DSN, &seen, func() {
					_, err := target.Run(b.Context(), job)
					kit.Check(b, err)
				})
			}
			b.ReportMetric(float64(seen.committed), "committed")
			b.ReportMetric(float64(seen.aborted), "aborted")
			b.ReportMetric(float64(seen.longest.Milliseconds()), "longest-ms")
		})
	}
}
