package api

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// observer logs and measures every request, and keeps a panic from dropping the connection.
type observer struct {
	log       *slog.Logger
	durations *prometheus.HistogramVec
	// series spares each request the hashing of its labels.
	series sync.Map
}

type seriesKey struct {
	route  string
	status int
}

func newObserver(metrics prometheus.Registerer, log *slog.Logger) *observer {
	return &observer{log: log, durations: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "orrery_http_request_duration_seconds", Help: "How long requests took, by route pattern and status.",
		Buckets: prometheus.ExponentialBuckets(1.0/16384, 4, 10), // one ends at a second, which an alert asks about
	}, []string{"route", "status"})}
}

// recorder notes what a handler answered, and to whom.
type recorder struct {
	http.ResponseWriter
	status, bytes int
	id, caller    string
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	n, err := r.ResponseWriter.Write(p)
	r.bytes += n
	return n, err
}

// ReadFrom keeps net/http's way of sending a file without copying it.
func (r *recorder) ReadFrom(source io.Reader) (int64, error) {
	n, err := io.Copy(r.ResponseWriter, source)
	r.bytes += int(n)
	return n, err
}

// Unwrap serves http.ResponseController.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

const idHeader = "X-Request-Id"

type recorderKey struct{}

func requestID(ctx context.Context) string { return ctx.Value(recorderKey{}).(*recorder).id }

// idOf keeps a proxy's id for the request, so that both logs have the same, and otherwise makes one.
func idOf(r *http.Request) string {
	if given := r.Header[idHeader]; given != nil && usableID.MatchString(given[0]) {
		return given[0]
	}
	return strconv.FormatUint(rand.Uint64(), 36) //nolint:gosec // it only tells log lines apart
}

var usableID = regexp.MustCompile(`^[A-Za-z0-9-]{8,64}$`)

var noSniffing = []string{"nosniff"}

func (o *observer) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, answer := time.Now(), &recorder{ResponseWriter: w, id: idOf(r)}
		w.Header()["X-Content-Type-Options"], w.Header()[idHeader] = noSniffing, []string{answer.id}
		defer func() {
			if cause := recover(); cause != nil {
				o.log.Error("request panicked", "id", answer.id, "cause", cause, "stack", string(debug.Stack()))
				if answer.status != 0 || answer.bytes > 0 {
					panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
				}
				sendProblem(answer, failure(answer.id))
			}
			o.observe(r, answer, began)
		}()
		next.ServeHTTP(answer, r.WithContext(context.WithValue(r.Context(), recorderKey{}, answer)))
	})
}

func (o *observer) observe(r *http.Request, answer *recorder, began time.Time) {
	took := time.Since(began)
	key := seriesKey{"other", cmp.Or(answer.status, http.StatusOK)}
	if patterns := chi.RouteContext(r.Context()).RoutePatterns; len(patterns) > 0 {
		key.route = patterns[0]
	}
	series, known := o.series.Load(key)
	if !known {
		series = o.durations.WithLabelValues(key.route, strconv.Itoa(key.status))
		o.series.Store(key, series)
	}
	series.(prometheus.Observer).Observe(took.Seconds())

	level := slog.LevelInfo
	if key.route == "/healthz" || key.route == "/readyz" || key.route == "/metrics" {
		level = slog.LevelDebug
	}
	if o.log.Enabled(r.Context(), level) {
		// Made by hand, since Logger would walk the stack for a source line that is never shown.
		record := slog.NewRecord(began, level, "request", 0)
		record.AddAttrs(slog.String("id", answer.id), slog.String("method", r.Method), slog.String("path", r.URL.Path), slog.Int("status", key.status),
			slog.Int("bytes", answer.bytes), slog.Int64("us", took.Microseconds()), slog.String("token", answer.caller))
		_ = o.log.Handler().Handle(r.Context(), record)
	}
}
