// Package metrics is what a server tells Prometheus. No metric names a user, a
// client or an entity.
package metrics

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Prefix begins the name of each of Transport's metrics, but for those of drift.
const Prefix = "scadabridge_central_transport_"

// Metrics is one server's metrics.
type Metrics struct {
	SessionCap  prometheus.Gauge
	CapRefusals prometheus.Counter
	// Releases is labelled by reason.
	Releases *prometheus.CounterVec
	// Unlocks is labelled by outcome.
	Unlocks *prometheus.CounterVec
	// FailOpens is labelled by guard.
	FailOpens *prometheus.CounterVec
	// ApplyDuration is labelled by outcome.
	ApplyDuration *prometheus.HistogramVec

	// These two have no labels. They are vectors so that neither is served before there is a value.
	drifted, driftChecked *prometheus.GaugeVec

	registry      *prometheus.Registry
	countSessions atomic.Pointer[func() int]
}

// New returns metrics with a registry of their own.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	factory := promauto.With(m.registry)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: Prefix + "import_sessions_open",
		Help: "Import sessions that are open and have not expired.",
	}, m.openSessions)
	m.SessionCap = factory.NewGauge(prometheus.GaugeOpts{
		Name: Prefix + "import_sessions_max",
		Help: "The most import sessions that may be open.",
	})
	m.CapRefusals = factory.NewCounter(prometheus.CounterOpts{
		Name: Prefix + "import_session_refusals_total",
		Help: "Uploads refused because every slot was taken.",
	})
	m.Releases = factory.NewCounterVec(prometheus.CounterOpts{
		Name: Prefix + "import_session_releases_total",
		Help: "Import sessions released.",
	}, []string{"reason"})
	m.Unlocks = factory.NewCounterVec(prometheus.CounterOpts{
		Name: Prefix + "unlock_attempts_total",
		Help: "Attempts to unlock an encrypted bundle.",
	}, []string{"outcome"})
	m.FailOpens = factory.NewCounterVec(prometheus.CounterOpts{
		Name: Prefix + "guard_fail_open_total",
		Help: "Attempts permitted because a guard's store failed.",
	}, []string{"guard"})
	m.ApplyDuration = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name:    Prefix + "apply_duration_seconds",
		Help:    "How long applies took.",
		Buckets: prometheus.ExponentialBuckets(0.05, 3, 9),
	}, []string{"outcome"})
	m.drifted = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "transport_drifted_entities",
		Help: "Entities that were changed or removed since an import left them.",
	}, nil)
	m.driftChecked = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "transport_drift_checked_timestamp_seconds",
		Help: "When the drifted entities were last counted.",
	}, nil)
	return m
}

// SetDrift notes the outcome of a look for drift.
func (m *Metrics) SetDrift(entities int, at time.Time) {
	m.drifted.WithLabelValues().Set(float64(entities))
	m.driftChecked.WithLabelValues().Set(float64(at.Unix()))
}

func (m *Metrics) openSessions() float64 {
	count := m.countSessions.Load()
	if count == nil {
		return 0
	}
	return float64((*count)())
}

// WatchSessions makes the gauge of open sessions call count at each scrape. Calling stop
// ends that, unless a newer count has been given since.
func (m *Metrics) WatchSessions(count func() int) (stop func()) {
	m.countSessions.Store(&count)
	return func() { m.countSessions.CompareAndSwap(&count, nil) }
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// InitLabels gives a counter's labels a zero, so that the first event shows as a rise.
func InitLabels[S ~string](counter *prometheus.CounterVec, labels ...S) {
	for _, label := range labels {
		counter.WithLabelValues(string(label))
	}
}
