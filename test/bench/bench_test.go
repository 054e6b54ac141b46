// Package bench times Transport at plant scale. Run it with `task bench`.
package bench

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"transport/test/kit"
)

var points = flag.Int("points", 250_000, "how many points the plant has")

func TestMain(m *testing.M) { kit.Main(m) }

const (
	catalog = `{name: scale, tables: {
		site: {key: [name], mapped: true},
		link: {key: [site_id, name], mapped: true},
		device: {key: [site_id, name]},
		point: {key: [device_id, name], owner: device_id}}}`
	// Each target has the sites and links, and no device.
	empty = `
		CREATE TABLE site (id $ID, name $LONG NOT NULL UNIQUE);
		CREATE TABLE link (
			id $ID,
			site_id int NOT NULL REFERENCES site,
			name $LONG NOT NULL,
			UNIQUE (site_id, name)
		);
		CREATE TABLE device (
			id $ID,
			site_id int NOT NULL REFERENCES site,
			name $LONG NOT NULL,
			note $LONG NOT NULL,
			UNIQUE (site_id, name)
		);
		CREATE TABLE point (
			id $ID,
			device_id int NOT NULL REFERENCES device,
			name $LONG NOT NULL,
			link_id int NOT NULL REFERENCES link,
			address $LONG NOT NULL,
			unit $LONG,
			scale float NOT NULL,
			scan int NOT NULL,
			note $LONG NOT NULL,
			UNIQUE (device_id, name)
		);
		CREATE INDEX point_link ON point (link_id);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10)
		INSERT INTO site
		SELECT i, 'Site ' || i
		FROM n;
		INSERT INTO link
		SELECT 4 * (s.id - 1) + l.id, s.id, 'plc-' || l.id
		FROM site s, site l
		WHERE l.id <= 4`
	// numbers begins a statement with a table n that counts from 0.
	numbers = `WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %d) `
)

// full returns a plant with as many points as -points says, 25 to a device.
func full(b *testing.B, dialect string) *kit.Env {
	b.Helper()
	return kit.New(b, dialect, catalog, empty,
		fmt.Sprintf(numbers, *points/25)+`
			INSERT INTO device
			SELECT i + 1, i % 10 + 1, 'Pump ' || i, 'Booster pump number ' || i
			FROM n`,
		fmt.Sprintf(numbers, *points)+`
			INSERT INTO point
			SELECT
				i + 1,
				i / 25 + 1,
				'Signal ' || (i % 25),
				4 * (i / 25 % 10) + i % 4 + 1,
				'ns=2;s=Pump' || (i / 25) || '.Signal' || (i % 25),
				CASE WHEN i % 3 > 0 THEN 'bar' END,
				0.25 * (i % 8),
				1000,
				'Measured value number ' || i
			FROM n`)
}

// each runs a benchmark on SQLite and on PostgreSQL, with a full plant and its bundle.
func each(b *testing.B, work func(b *testing.B, dialect string, source *kit.Env, data []byte)) {
	b.Helper()
	for _, dialect := range []string{kit.SQLite, kit.Postgres} {
		b.Run(dialect, func(b *testing.B) {
			source := full(b, dialect)
			work(b, dialect, source, source.Bundle())
		})
	}
}

func BenchmarkExport(b *testing.B) {
	each(b, func(b *testing.B, _ string, source *kit.Env, _ []byte) {
		for b.Loop() {
			source.Bundle()
		}
	})
}

func BenchmarkPreviewOfAnUnchangedTarget(b *testing.B) {
	each(b, func(b *testing.B, _ string, source *kit.Env, data []byte) {
		for b.Loop() {
			kit.Equal(b, "changes", source.Preview(data, "").Summary.Changes(), 0)
		}
	})
}

// On PostgreSQL it also reports the time against COPY of the finished rows.
func BenchmarkImport(b *testing.B) {
	each(b, func(b *testing.B, dialect string, source *kit.Env, data []byte) {
		var copying time.Duration
		for b.Loop() {
			b.StopTimer()
			if dialect == kit.Postgres {
				copying += timeCopy(b, source, kit.New(b, dialect, catalog, empty))
			}
			target := kit.New(b, dialect, catalog, empty)
			job := target.Job(data, "", true)
			job.Detail = "changed"
			b.StartTimer()
			p, err := target.Run(b.Context(), job)
			kit.Check(b, err)
			kit.Equal(b, "created", p.Summary.Create, *points/25)
		}
		if copying > 0 {
			b.ReportMetric(b.Elapsed().Seconds()/copying.Seconds(), "x-COPY")
		}
	})
}

// timeCopy returns how long PostgreSQL takes to load the source's devices and points with COPY.
func timeCopy(b *testing.B, source, target *kit.Env) (took time.Duration) {
	b.Helper()
	from, err := pgx.Connect(b.Context(), source.DSN)
	kit.Check(b, err)
	to, err := pgx.Connect(b.Context(), target.DSN)
	kit.Check(b, err)
	for _, table := range []string{"device", "point"} {
		var rows bytes.Buffer
		_, err := from.PgConn().CopyTo(b.Context(), &rows, "COPY "+table+" TO STDOUT")
		kit.Check(b, err)
		start := time.Now()
		_, err = to.PgConn().CopyFrom(b.Context(), &rows, "COPY "+table+" FROM STDIN")
		kit.Check(b, err)
		took += time.Since(start)
	}
	kit.Check(b, from.Close(b.Context()))
	kit.Check(b, to.Close(b.Context()))
	return took
}

func BenchmarkWizardPages(b *testing.B) {
	data := full(b, kit.SQLite).Bundle()
	differing := full(b, kit.SQLite)
	differing.Exec(`UPDATE point SET scan = 500`)
	for name, target := range map[string]*kit.Env{"new": kit.New(b, kit.SQLite, catalog, empty), "changed": differing} {
		c := target.Serve(kit.Options{}).SignIn("admin")
		review := c.Upload(data).Review()
		b.Run(name+"/decision", func(b *testing.B) {
			position := 0
			for b.Loop() {
				position++
				review.Act(fmt.Sprint("decide?n=", position), "do", "skip").Want(http.StatusOK, "You chose")
			}
		})
		c.Header.Set("HX-Request", "true")
		for page, path := range map[string]string{
			"page":   "/import?page=200",
			"search": "/import?q=pump+99",
			"diff":   "/import/entity?n=100",
			"report": "/import/report",
		} {
			b.Run(name+"/"+page, func(b *testing.B) {
				size := 0
				for b.Loop() {
					size = len(c.Get(path).Want(http.StatusOK).Body)
				}
				b.ReportMetric(float64(size)/1000, "KB")
			})
		}
	}
}
