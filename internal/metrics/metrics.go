// Package metrics is what a server tells Prometheus. No metric names a user, a
// client or an entity.
package metrics

import (
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Prefix begins the name of each of Transport's metrics.
const Prefix = "scadabridge_central_transport_"

// Metrics is one server's metrics.
type Metrics struct {
	SessionCap    prometheus.Gauge
	CapRefusals   prometheus.Counter
	Releases      *prometheus.CounterVec   // by reason
	Unlocks       *prometheus.CounterVec   // by outcome
	FailOpens     *prometheus.CounterVec   // by guard
	ApplyDuration *prometheus.HistogramVec // by outcome

	registry *prometheus.Registry
	open     atomic.Pointer[func() int]
}

// New returns metrics with a registry of their own.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m.registry)
	counter := func(name, help, label string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: Prefix + name, Help: help}, []string{label})
	}
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: Prefix + "import_sessions_open", Help: "Import sessions that are open and have not expired."}, func() float64 {
		if count := m.open.Load(); count != nil {
			return float64((*count)())
		}
		return 0
	})
	m.SessionCap = add.NewGauge(prometheus.GaugeOpts{Name: Prefix + "import_sessions_max", Help: "The most import sessions that may be open."})
	m.CapRefusals = add.NewCounter(prometheus.CounterOpts{Name: Prefix + "import_session_refusals_total", Help: "Uploads refused because every slot was taken."})
	m.Releases = counter("import_session_releases_total", "Import sessions released.", "reason")
	m.Unlocks = counter("unlock_attempts_total", "Attempts to unlock an encrypted bundle.", "outcome")
	m.FailOpens = counter("guard_fail_open_total", "Attempts permitted because a guard's store failed.", "guard")
	m.ApplyDuration = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: Prefix + "apply_duration_seconds", Help: "How long applies took.", Buckets: prometheus.ExponentialBuckets(0.05, 3, 9),
	}, []string{"outcome"})
	return m
}

// WatchSessions has the gauge ask count at each scrape. Its stop clears that,
// unless a newer count has been given since.
func (m *Metrics) WatchSessions(count func() int) (stop func()) {
	m.open.Store(&count)
	return func() { m.open.CompareAndSwap(&count, nil) }
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Expect gives a counter's labels a zero, so that the first event shows as a rise.
func Expect[S ~string](counter *prometheus.CounterVec, labels ...S) {
	for _, label := range labels {
		counter.WithLabelValues(string(label))
	}
}
