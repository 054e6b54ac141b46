package fault

import (
	"context"
	"crypto/rand"
	"log/slog"
)

type correlationKey struct{}

// Correlate gives a request or a command an id that ties its log lines to what
// its user is shown.
func Correlate(ctx context.Context) context.Context {
	return context.WithValue(ctx, correlationKey{}, rand.Text()[:12])
}

// CorrelationID returns the id that [Correlate] gave, or nothing.
func CorrelationID(ctx context.Context) string {
	id, _ := ctx.Value(correlationKey{}).(string)
	return id
}

// Report returns the fault in err. Any other error is logged, and its user learns
// only the correlation id.
func Report(ctx context.Context, log *slog.Logger, err error) *Error {
	if f := As(err); f != nil {
		return f
	}
	log.ErrorContext(ctx, "internal error", "error", err)
	return New(Internal, "Internal error. The log has the cause under correlation id %s.", CorrelationID(ctx))
}

// Logger returns a logger that adds the correlation id to each line.
func Logger(h slog.Handler) *slog.Logger { return slog.New(correlated{h}) }

type correlated struct{ slog.Handler }

func (c correlated) Handle(ctx context.Context, r slog.Record) error {
	if id := CorrelationID(ctx); id != "" {
		r.AddAttrs(slog.String("correlation_id", id))
	}
	return c.Handler.Handle(ctx, r)
}

func (c correlated) WithAttrs(attrs []slog.Attr) slog.Handler {
	return correlated{c.Handler.WithAttrs(attrs)}
}
